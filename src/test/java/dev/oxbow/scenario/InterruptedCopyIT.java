package dev.oxbow.scenario;

import static com.mongodb.client.model.Filters.eq;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/** A copy goes on from where it was. */
class InterruptedCopyIT extends Scenario {
  private List<Document> ranges() {
    Document plan = ledger("ranges").find(eq("job", db)).first();
    return plan == null ? List.of() : plan.getList("ranges", Document.class);
  }

  private long documentsReadFromSource() {
    return from.admin("{serverStatus: 1}")
        .getEmbedded(List.of("metrics", "document", "returned"), Long.class);
  }

  @Test
  void killedCopyDoesNotReadFinishedRangesAgain() throws Exception {
    int count = 12_000;
    fill(source("c"), count, 2000);
    source("c").createIndex(json("{u: 1}"));
    try (var hold = to.holdInserts(db + ".c", 8)) {
      var running = startSlowCopy(hold);
      running.kill();
    }
    long saved = ranges().stream().mapToLong(range -> range.getLong("documents")).sum();
    assertThat(ranges())
        .anyMatch(range -> range.getBoolean("done"))
        .anyMatch(range -> !range.getBoolean("done"));
    assertThat(saved).isGreaterThan(count / 4);
    source("c").deleteOne(id(0));
    update("c", 1, "{$inc: {n: 1}}");

    long before = documentsReadFromSource();
    catchUp().says("Resuming");
    assertThat(documentsReadFromSource() - before).isLessThan(count - saved + 500);
    assertEqual();
  }

  @Test
  void lostCursorIsNotTakenForTheEnd() throws Exception {
    fill(source("c"), 5000, 100);
    var hold = to.holdInserts(db + ".c", 1);
    var running = startSlowCopy(hold);
    Document cursor =
        from.client
            .getDatabase("admin")
            .aggregate(
                List.of(
                    json("{$currentOp: {idleCursors: true}}"),
                    json("{$match: {type: 'idleCursor', ns: '%s.c'}}".formatted(db))))
            .first();
    Document killed =
        source()
            .runCommand(
                new Document("killCursors", "c")
                    .append(
                        "cursors", List.of(cursor.get("cursor", Document.class).get("cursorId"))));
    assertThat(killed.getList("cursorsKilled", Long.class)).hasSize(1);
    hold.close();
    awaitEqual(running);
  }

  @Test
  void cutConnectionsAreRetriedAndStatusSaysSo() throws Exception {
    fill(source("c"), 3000, 100);
    var cut =
        to.failPoint(
            "failCommand",
            "{skip: 1}",
            "{failCommands: ['insert'], namespace: '%s.c', closeConnection: true}".formatted(db));
    var running = start();
    awaitStatus(
        running,
        status -> status.getString("waitingOn").contains("a retry: the target is unreachable"));
    cut.close();
    awaitEqual(running);
    assertThat(oxbow.status().getInteger("copied")).isEqualTo(3000);
  }

  @Test
  void interruptEndsItCleanlyInMidCopy() throws Exception {
    fill(source("c"), 5000, 100);
    try (var hold = to.holdInserts(db + ".c", 1)) {
      var running = startSlowCopy(hold, "--mode", "copy");
      running.signal("TERM");
      running.await().exits(3).says("not consistent yet", "The same command resumes");
    }
    oxbow.run("remove").exits(2).says("has not finished", "--yes");
    sync("--mode", "copy").exits(0);
    assertEqual();
  }
}
