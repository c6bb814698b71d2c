package dev.oxbow.scenario;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** Renames, filters, masks, merges, refreshes and widened selections. */
class ReshapeIT extends Scenario {
  private MongoCollection<BsonDocument> renamed(String collection) {
    return to.client.getDatabase(db + "new").getCollection(collection, BsonDocument.class);
  }

  private static List<BsonDocument> sorted(
      MongoCollection<BsonDocument> collection, String filter) {
    return collection.find(json(filter)).sort(json("{_id: 1}")).into(new ArrayList<>());
  }

  @Test
  void renamesWithWildcardsReachViewsAndLaterDdl() throws Exception {
    fill(source("log_a"), 5, 10);
    fill(source("other"), 5, 10);
    run(
        "{create: 'view', viewOn: 'other', pipeline: [{$lookup: {from: 'log_a', localField: 'u',"
            + " foreignField: 'u', as: 'x'}}]}");
    String[] renames = {
      "--rename", "%s.log_*=%snew.old_*".formatted(db, db), "--rename", db + "=" + db + "new"
    };
    catchUp(renames);
    assertThat(sorted(renamed("view"), "{}")).isEqualTo(sorted(source("view"), "{}")).hasSize(5);

    rename("other", "log_b");
    update("log_b", 1, "{$inc: {n: 1}}");
    sync().exits(2).says("writes " + db + ".log_a to " + db + "new.old_a", "--refresh");
    catchUp(renames);
    assertThat(sorted(renamed("old_b"), "{}")).isEqualTo(sorted(source("log_b"), "{}"));
    assertThat(target().listCollectionNames()).isEmpty();
  }

  @Test
  void documentsComeAndGoWithTheFilterOnABusySource() throws Exception {
    fill(source("c"), 2000, 10);
    source("c").createIndex(json("{u: 1}"), new IndexOptions().unique(true));
    String[] filter = {
      "--include", include("c", "filter: {n: {$mod: [2, 0]}}, to: '" + db + "new.even'")
    };
    try (var _ =
        keepDoing(round -> {
          update("c", round * 7 % 300, "{$inc: {n: 1}}");
          LockSupport.parkNanos(20_000_000);
        })) {
      var running = follow(filter);
      assertThat(running.output()).contains("No index of " + db + ".c serves its filter");
      insert(source("c"), "{_id: -1, u: -1, n: 1}", "{_id: -2, u: -2, n: 2}");
      source("c").deleteOne(id(1000));
      running.kill();
    }
    sync("--include", include("c", "filter: {n: 0}, to: '" + db + "new.even'"))
        .exits(2)
        .says("another filter");
    catchUp(filter);
    assertThat(sorted(renamed("even"), "{}")).isEqualTo(sorted(source("c"), "{n: {$mod: [2, 0]}}"));
    assertThat(renamed("even").listIndexes()).hasSize(2);
  }

  @Test
  void maskedValuesKeepJoinsAndReachNothingOnTheTarget() throws Exception {
    for (int i = 0; i < 30; i++) {
      insert(
          source("users"),
          "{_id: 'secret%d@example.com', cards: [{no: 'secret %d', kind: 'visa'}], note: 'secret', n: 0}"
              .formatted(i, i));
      insert(
          source("orders"),
          "{_id: %d, user: 'secret%d@example.com', total: 5, extra: 'secret'}".formatted(i, i));
    }
    source("users").createIndex(json("{'cards.no': 1}"), new IndexOptions().unique(true));
    String[] masks = {
      "--include", db,
      "--include", include("users", "masks: ['_id', 'cards.no'], drop: ['note']"),
      "--include", include("orders", "masks: ['user'], keep: ['user', 'total']")
    };
    sync(masks).exits(2).says("OXBOW_MASK_KEY");
    oxbow.environment.put("OXBOW_MASK_KEY", "a key that is long enough");
    sync("--include", include("users", "masks: ['cards.No']"))
        .exits(2)
        .says("'cards.No'", "_id, cards, note");
    BsonTimestamp before = to.newestOplogEntry();
    var running = follow(masks);

    source("users")
        .updateOne(
            json("{_id: 'secret1@example.com'}"),
            json("{$set: {n: 1, 'cards.0.no': 'secret again'}}"));
    source("users").deleteOne(json("{_id: 'secret2@example.com'}"));
    source("orders").aggregate(List.of(json("{$out: 'orders'}"))).toCollection();
    finish(running, masks);
    assertThat(target("users").countDocuments()).isEqualTo(29);
    assertThat(target("users").countDocuments(json("{n: 1, 'cards.kind': 'visa'}"))).isOne();
    assertThat(target("orders").find().first()).containsOnlyKeys("_id", "user", "total");
    assertThat(
            target("orders")
                .aggregate(
                    List.of(
                        json(
                            "{$lookup: {from: 'users', localField: 'user', foreignField: '_id', as:"
                                + " 'by'}}"),
                        json("{$unwind: '$by'}"))))
        .hasSize(29);

    rename("users", "plain");
    sync(masks).exits(3).says("would be copied in the clear");
    oxbow.environment.put("OXBOW_MASK_KEY", "another key that is long enough");
    sync(masks).exits(2).says("with another key");
    assertThat(to.oplog().find(new Document("ts", new Document("$gt", before))))
        .isNotEmpty()
        .noneMatch(entry -> entry.toJson().contains("secret"));
    try (Stream<Path> files = Files.walk(oxbow.home)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        assertThat(Files.readString(file, ISO_8859_1)).doesNotContain("example.com", "long enough");
      }
    }
  }

  @Test
  void mergedSourcesNeverOverwriteOrDeleteEachOther() throws Exception {
    insert(source("a"), "{_id: 1, from: 'a'}", "{_id: 2, from: 'a'}");
    insert(source("b"), "{_id: 3, from: 'b'}");
    insert(source("c"), "{_id: 5, from: 'c'}");
    insert(target("all"), "{_id: 9, from: 'before'}");
    String rename = "%s.*=%s.all".formatted(db, db);
    sync("--rename", rename).exits(2).says("would both be", "--merge");
    String[] merge = {"--rename", rename, "--merge", "--exclude", "*.c"};
    catchUp(merge);
    String[] second = {
      "sync",
      "--source",
      from.uri(),
      "--target",
      to.uri(),
      "--name",
      db + "c",
      "--include",
      db + ".c",
      "--rename",
      rename,
      "--merge",
      "--until",
      "caught-up"
    };
    oxbow.run(second).exits(0);
    assertThat(target("all").countDocuments()).isEqualTo(5);

    source("b").drop();
    source("a").deleteOne(id(2));
    catchUp(merge);
    insert(source("c"), "{_id: 2, from: 'c'}");
    oxbow.run(second).exits(0);
    insert(source("c"), "{_id: 1.0, from: 'c'}");
    oxbow.run(second).exits(3).says("{\"_id\": 1}", "Neither was overwritten");
    assertThat(sorted(target("all"), "{}"))
        .extracting(document -> document.getString("from").getValue())
        .containsExactly("a", "c", "c", "before");

    oxbow.run("reset", db + "c", "--yes").exits(0);
    assertThat(sorted(target("all"), "{}"))
        .containsExactly(json("{_id: 1, from: 'a'}"), json("{_id: 9, from: 'before'}"));
  }

  @Test
  void refreshWritesOnlyWhatDiffersAndAsksBeforeMassDeletes() throws Exception {
    fill(source("c"), 3000, 10);
    fill(source("gone"), 5, 10);
    run("{create: 'log', capped: true, size: 4096}");
    fill(source("log"), 5, 10);
    source("c").createIndex(json("{u: 1}"), new IndexOptions().unique(true));
    source("c").createIndex(json("{n: 1}"));
    sync("--mode", "copy").exits(0);
    update("c", 1, "{$set: {u: -1}}");
    update("c", 2, "{$set: {u: 1}}");
    source("c").deleteOne(id(3));
    insert(source("c"), "{_id: -3, u: 3}");
    source("c").dropIndex("n_1");
    insert(source("new"), "{}");
    insert(source("log"), "{}");
    target("c").updateOne(id(4), json("{$set: {staging: true}}"));
    insert(target("c"), "{_id: 'staging', u: 'staging'}");
    BsonTimestamp before = to.newestOplogEntry();

    sync("--refresh").exits(0);
    assertEqual();
    assertThat(
            to.oplog()
                .find(new Document("ts", new Document("$gt", before)))
                .into(new ArrayList<>())
                .toString()
                .split(db + "\\.c\"", -1))
        .hasSizeLessThan(30);

    source("gone").drop();
    source("c").deleteMany(json("{_id: {$gt: 100}}"));
    sync("--refresh")
        .exits(2)
        .says("drop " + db + ".gone", "delete most documents of " + db + ".c", "--yes");
    assertThat(target("c").countDocuments()).isEqualTo(3000);
    sync("--refresh", "--yes").exits(0);
    assertEqual();
  }

  @Test
  void widenedSelectionCopiesOnlyWhatIsNew() throws Exception {
    fill(source("a"), 100, 10);
    fill(source("b"), 50, 10);
    fill(source("quiet"), 7, 10);
    catchUp("--include", db + ".a");
    target("a").updateOne(id(0), json("{$set: {copiedOnce: true}}"));
    update("a", 1, "{$inc: {n: 1}}");
    update("b", 1, "{$inc: {n: 1}}");

    catchUp().says("157 documents copied");
    assertThat(target("a").updateOne(id(0), json("{$unset: {copiedOnce: 1}}")).getModifiedCount())
        .isOne();
    assertEqual();
  }
}
