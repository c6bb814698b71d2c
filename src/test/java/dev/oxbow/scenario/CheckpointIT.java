package dev.oxbow.scenario;

import static com.mongodb.client.model.Filters.and;
import static com.mongodb.client.model.Filters.eq;
import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.ClientSession;
import dev.oxbow.testing.Oxbow;
import org.bson.BsonDocument;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** The checkpoint passes only what the target has, and only one process moves it. */
class CheckpointIT extends Scenario {
  private static final int BACKLOG = 3000;

  /** Removing a field does not fit a second time, so a repeated delta shows as drift. */
  private void makeBacklog() throws Exception {
    fill(source("c"), BACKLOG, 200);
    catchUp();
    source("c").updateMany(json("{}"), json("{$unset: {gone: 1}, $inc: {n: 1}}"));
  }

  @Test
  void killWhileOneLaneIsBlockedAndOthersAreDone() throws Exception {
    makeBacklog();
    try (var blocked =
        to.failPoint(
            "failCommand",
            "{times: 1}",
            "{failCommands: ['update'], namespace: '%s.c', blockConnection: true, blockTimeMS: 15000}"
                .formatted(db))) {
      var running = start("--parallel", "2");
      blocked.awaitHit();
      await(
          running,
          () -> ledger("markers").countDocuments(and(eq("job", db), eq("slices", 2))) == 1);
      awaitStatus(
          running, status -> status.getString("waitingOn").contains("has not answered update"));
      assertThat(oxbow.status().getBoolean("consistent")).isFalse();
      running.kill();
    }
    assertThat(target("c").countDocuments(eq("n", 1))).isBetween(1L, BACKLOG - 1L);
    assertThat(oxbow.status()).containsEntry("phase", "failed").containsEntry("running", false);

    catchUp();
    assertEqualWithoutDrift();
    assertThat(oxbow.status().getInteger("applied")).isEqualTo(BACKLOG);
  }

  @Test
  void commitWhoseOutcomeIsUnknownIsNotRepeated() throws Exception {
    makeBacklog();
    try (var _ =
        to.failPoint(
            "failCommand",
            "{activationProbability: 0.4}",
            "{failCommands: ['commitTransaction'], writeConcernError: {code: 64, errmsg: 'reply"
                + " lost'}}")) {
      var running = start();
      await(
          running,
          () -> {
            source("c").updateOne(eq("n", 1), json("{$unset: {u: 1}, $inc: {n: 1}}"));
            return running.output().contains("reply lost");
          });
      running.kill();
    }
    catchUp();
    assertEqualWithoutDrift();
    assertThat(oxbow.status().getInteger("applied").longValue())
        .isEqualTo(BACKLOG + source("c").countDocuments(eq("n", 2)));
  }

  @Test
  void killBetweenPrepareAndCommit() throws Exception {
    fill(source("c"), 10, 200);
    fill(source("other"), 1, 1);
    var running = follow();
    try (ClientSession session = from.client.startSession()) {
      session.startTransaction();
      source("c").updateOne(session, id(1), json("{$unset: {gone: 1}}"));
      source("c").insertOne(session, id(100));
      var admin = from.client.getDatabase("admin");
      BsonDocument prepared =
          admin.runCommand(
              session,
              json("{prepareTransaction: 1, writeConcern: {w: 'majority'}}"),
              BsonDocument.class);
      update("other", 0, "{$inc: {n: 1}}");
      await(running, () -> target("other").countDocuments(eq("n", 1)) == 1);
      assertThat(target("c").countDocuments()).isEqualTo(10);
      running.kill();
      admin.runCommand(
          session,
          new Document("commitTransaction", 1)
              .append("commitTimestamp", prepared.get("prepareTimestamp")));
    }
    catchUp();
    assertThat(target("c").countDocuments()).isEqualTo(11);
    assertEqualWithoutDrift();
  }

  @Test
  @Tag("campaign")
  void suspendedProcessCannotWriteAfterTakeover() throws Exception {
    fill(source("c"), 10, 200);
    var stale = follow();
    try (var elsewhere = new Oxbow()) {
      elsewhere
          .start(syncLine())
          .await()
          .exits(2)
          .says("already running", "process " + stale.process().pid());

      // It is frozen with a window in hand that the second process will apply, and then go beyond.
      freezeWhileItWrites(stale, id(100));
      source("c").deleteOne(id(100));
      update("c", 1, "{$unset: {gone: 1}}");
      elsewhere.start(syncLine("--until", "caught-up")).await().exits(0);
      assertThat(oxbow.status().getString("waitingOn")).contains("has not reported");
    }
    stale.signal("CONT");
    stale.await().exits(3).says("taken over");
    assertEqual();
  }
}
