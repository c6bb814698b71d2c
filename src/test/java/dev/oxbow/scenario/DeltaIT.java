package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.MongoBulkWriteException;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.IndexOptions;
import dev.oxbow.testing.RandomUpdates;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** Updates that other tools have got wrong. */
class DeltaIT extends Scenario {
  @Test
  void everyDiffFormGivesTheSourcesBytes() throws Exception {
    String pad = "pad: '" + "x".repeat(500) + "'";
    insert(
        source("c"),
        "{_id: 1, a: %s, %s}".formatted(IntStream.range(0, 200).boxed().toList(), pad),
        "{_id: 2, a: [{'10': 1}], %s}".formatted(pad),
        "{_id: 3, z: 1, deep: {er: {list: [[1, 2], {x: 1}]}}, %s}".formatted(pad),
        "{_id: 4, 'a.b': 1, %s}".formatted(pad));
    catchUp();

    source("c").updateOne(id(1), List.of(json("{$set: {a: {$slice: ['$a', 150]}}}")));
    update("c", 2, "{$set: {'a.0.10': 2, 'a.5': 'padded with nulls'}}");
    update("c", 3, "{$set: {'deep.er.list.0.1': 9, 'deep.er.list.1.y': 2, y: 1}, $unset: {z: 1}}");
    update("c", 3, "{$set: {b: 1}}");
    update("c", 3, "{$set: {z: 'back, at the end'}}");
    for (String name : List.of("a.b", "$price")) {
      source("c")
          .updateOne(
              id(4),
              List.of(
                  json(
                      "{$replaceWith: {$setField: {field: {$literal: '%s'}, input: '$$ROOT', value: 5}}}"
                          .formatted(name))));
    }
    catchUp();
    assertEqualWithoutDrift();
  }

  @Test
  void manySmallDocumentsAreOverwrittenExactly() throws Exception {
    fill(source("c"), 300, 300);
    source("c")
        .updateMany(
            json("{}"),
            json("{$set: {real: 0.0, exact: {$numberDecimal: '1.0'}, inner: {a: 1, b: 2}}}"));
    update("c", 299, "{$set: {odd: /rare/}}");
    catchUp();
    // Each leaves a document that the server compares as equal, or that looks like an expression.
    List<String> changes =
        List.of(
            "{n: {$numberLong: '0'}}",
            "{real: -0.0}",
            "{exact: {$numberDecimal: '1.00'}}",
            "{inner: {b: 2, a: 1}}",
            "{gone: '$_id'}",
            "{gone: '$$ids'}");
    for (int i = 0; i < changes.size(); i++) {
      source("c")
          .updateMany(
              json("{_id: {$mod: [6, %d]}}".formatted(i)),
              json("{$set: %s}".formatted(changes.get(i))));
    }
    BsonTimestamp before = to.newestOplogEntry();
    catchUp();
    assertEqualWithoutDrift();
    assertThat(
            to.oplog()
                .find(new Document("ts", new Document("$gt", before)))
                .into(new ArrayList<>())
                .toString()
                .split("x{300}", -1))
        .as("only the odd one is logged whole, and the two that show their size")
        .hasSize(4);
  }

  @Test
  void largeDocumentsAreChangedAndNotReplaced() throws Exception {
    fill(source("c"), 20, 5000);
    source("c").updateMany(json("{}"), json("{$set: {list: [1, {a: 1}]}}"));
    source("c").createIndex(json("{u: 1}"), new IndexOptions().unique(true));
    var running = follow();
    source("c")
        .updateMany(
            json("{}"),
            json("{$inc: {n: 1, 'list.1.a': 1}, $set: {'list.4': -0.0}, $unset: {gone: 1}}"));
    awaitEqual(running);
    BsonTimestamp before = to.newestOplogEntry();
    source("c").updateMany(json("{}"), json("{$inc: {n: 1}}"));
    awaitEqual(running);
    assertThat(
            to.oplog()
                .find(new Document("ts", new Document("$gt", before)))
                .into(new ArrayList<>())
                .toString())
        .contains(db + ".c")
        .doesNotContain("xxxxxxxx");

    target("c").updateOne(id(3), json("{$unset: {n: 1}}"));
    source("c").updateMany(json("{}"), json("{$inc: {n: 1}}"));
    awaitEqual(running);
    assertThat(oxbow.status().getInteger("drifted")).isOne();
  }

  @Test
  void oldDeltaIsNotAppliedToNewerCopy() throws Exception {
    fill(source("c"), 5000, 100);
    update("c", 4999, "{$set: {a: [{}]}}");
    var hold = to.holdInserts(db + ".c", 1);
    var running = startSlowCopy(hold);
    update("c", 4999, "{$set: {'a.0.x': 1}}");
    update("c", 4999, "{$set: {a: [null]}}");
    update("c", 0, "{$set: {already: 'copied'}}");
    hold.close();
    awaitEqual(running);
    assertEqualWithoutDrift();
  }

  @Test
  void documentsTamperedWithOnTheTargetAreReadAgain() throws Exception {
    fill(source("c"), 5, 300);
    update("c", 2, "{$set: {nested: {a: 1}}}");
    var running = follow();
    target("c").deleteOne(id(1));
    target("c").updateOne(id(2), json("{$set: {nested: 'not a document', n: 99}}"));
    target("c").deleteOne(id(3));
    update("c", 1, "{$inc: {n: 1}}");
    update("c", 2, "{$set: {'nested.b': 2}}");
    source("c").replaceOne(id(3), json("{whole: true}"));
    awaitEqual(running);
    assertThat(oxbow.status().getInteger("drifted")).isEqualTo(2);
  }

  /** -Dkills=N and -Dseed=N make a longer campaign of it. */
  @Test
  void randomWritesSurviveKillsAtRandomMoments() throws Exception {
    long seed = Long.getLong("seed", 7);
    int keys = 6000;
    var updates = new RandomUpdates(seed, keys);
    source("c").insertMany(IntStream.range(0, keys).mapToObj(updates::document).toList());
    source("c").createIndex(json("{pad: 1}"));
    var moments = new Random(seed);
    try (var _ = keepDoing(_ -> write(updates))) {
      for (int kills = Integer.getInteger("kills", 8); kills > 0; kills--) {
        var running = start();
        Thread.sleep(1000 + moments.nextInt(4000));
        assertThat(running.process().isAlive()).as(running.output()).isTrue();
        running.kill();
      }
    }
    catchUp();
    assertEqualWithoutDrift();
  }

  private void write(RandomUpdates updates) {
    try {
      source("c").bulkWrite(updates.writes(50), new BulkWriteOptions().ordered(false));
    } catch (MongoBulkWriteException refusedSome) {
      assertThat(refusedSome.getWriteConcernError()).isNull();
    }
  }
}
