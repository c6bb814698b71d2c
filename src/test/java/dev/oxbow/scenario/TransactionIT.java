package dev.oxbow.scenario;

import static com.mongodb.client.model.Filters.gt;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.ReadConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.model.Accumulators;
import com.mongodb.client.model.Aggregates;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Transactions, and the batches that look like them. */
class TransactionIT extends Scenario {
  private void transact(Consumer<ClientSession> body) {
    try (ClientSession session = from.client.startSession()) {
      session.startTransaction();
      body.accept(session);
      session.commitTransaction();
    }
  }

  /** Every value that a snapshot reader of the target sees for the sum of n. */
  private AutoCloseable watchSum(Set<Integer> seen) {
    return keepDoing(_ ->
        seen.add(
            target("c")
                .withReadConcern(ReadConcern.SNAPSHOT)
                .aggregate(List.of(Aggregates.group(null, Accumulators.sum("sum", "$n"))))
                .first()
                .getNumber("sum")
                .intValue()));
  }

  @Test
  void eachWriteIsSelectedByItselfAndOnlyOnCommit() throws Exception {
    fill(source("c"), 5, 200);
    fill(source("secret"), 5, 200);
    catchUp("--exclude", "*.secret");
    transact(session -> {
      source("secret").insertOne(session, id(100));
      source("c").insertOne(session, id(100));
      source("born").insertOne(session, id(1));
      source("c").updateOne(session, id(1), json("{$unset: {gone: 1}}"));
      source("c").deleteOne(session, id(2));
    });
    try (ClientSession session = from.client.startSession()) {
      session.startTransaction();
      source("c").insertOne(session, json("{_id: 'aborted'}"));
      session.abortTransaction();
    }
    catchUp("--exclude", "*.secret");
    source("secret").drop();
    assertEqualWithoutDrift();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  @Tag("campaign")
  void transactionLargerThanAWindow(boolean strict) throws Exception {
    String[] options = strict ? new String[] {"--strict"} : new String[0];
    fill(source("c"), 1, 10);
    catchUp(options);
    transact(session -> {
      for (int i = 1; i <= 20; i++) {
        source("c")
            .insertOne(
                session,
                json("{_id: %d, n: 1}".formatted(i))
                    .append("pad", new BsonString("x".repeat(4_000_000))));
        source("c").updateOne(session, id(i - 1), json("{$set: {next: %d}}".formatted(i)));
      }
      source("late").insertOne(session, id(1));
    });
    // It is killed with some of the transaction sent, and in the lax case committed.
    try (var hold = to.holdInserts(db + ".c", 12)) {
      var running = start(options);
      hold.awaitHit();
      running.kill();
    }
    assertThat(target("c").countDocuments(gt("_id", 0)) == 0).isEqualTo(strict);

    Set<Integer> seen = ConcurrentHashMap.newKeySet();
    try (var _ = watchSum(seen)) {
      catchUp(options);
    }
    assertThat(!strict || Set.of(0, 20).containsAll(seen)).as("%s", seen).isTrue();
    assertEqualWithoutDrift();
  }

  @Test
  void strictReaderNeverSeesHalfATransfer() throws Exception {
    fill(source("c"), 1000, 200);
    catchUp("--strict");
    var random = new Random(1);
    for (int i = 0; i < 30; i++) {
      int low = random.nextInt(900);
      transact(session -> {
        source("c")
            .updateMany(
                session,
                json("{_id: {$gte: %d, $lt: %d}}".formatted(low, low + 50)),
                json("{$inc: {n: 1}}"));
        source("c").updateOne(session, id(999), json("{$inc: {n: -50}}"));
      });
    }
    Set<Integer> seen = ConcurrentHashMap.newKeySet();
    try (var _ = watchSum(seen)) {
      catchUp("--strict");
    }
    assertThat(seen).containsExactly(0);
    assertThat(ledger("markers").find(json("{job: '%s', plan: {$exists: true}}".formatted(db))))
        .isEmpty();
    assertEqualWithoutDrift();
  }

  @Test
  void batchedInsertsSurviveAKillMidway() throws Exception {
    fill(source("c"), 1, 10);
    catchUp("--exclude", "*.secret");
    List<BsonDocument> many = IntStream.range(1, 15_000).mapToObj(Scenario::id).toList();
    source("secret").insertMany(many.subList(0, 2000));
    source("c").insertMany(many);
    try (var hold = to.holdInserts(db + ".c", 10)) {
      var running = start("--exclude", "*.secret");
      hold.awaitHit();
      running.kill();
    }
    catchUp("--exclude", "*.secret");
    source("secret").drop();
    assertEqualWithoutDrift();
    assertThat(oxbow.status().getInteger("applied")).isEqualTo(many.size());
  }
}
