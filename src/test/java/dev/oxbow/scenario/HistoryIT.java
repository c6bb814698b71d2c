package dev.oxbow.scenario;

import static com.mongodb.client.model.Filters.lte;
import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.testing.Cluster;
import java.time.Duration;
import org.awaitility.Awaitility;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** A source whose oplog runs out within seconds. */
class HistoryIT extends Scenario {
  private static Cluster forgetful;

  @BeforeAll
  static void startSource() throws Exception {
    forgetful = Cluster.start("forgetful", 1, "--oplogSize", "10", "--syncdelay", "1");
  }

  @AfterAll
  static void stopSource() {
    forgetful.close();
  }

  @BeforeEach
  void useIt() {
    from = forgetful;
  }

  /** Writes outside the selection until the oplog has nothing of what it has now. */
  private void rollOplog() {
    BsonTimestamp newest = from.newestOplogEntry();
    var noise = from.client.getDatabase("noise").getCollection("c");
    Awaitility.await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(150))
        .until(() -> {
          noise.insertOne(new Document("pad", "x".repeat(300_000)));
          return from.oplog().find(lte("ts", newest)).first() == null;
        });
  }

  @Test
  void checkpointKeepsUpWithExcludedWrites() throws Exception {
    fill(source("c"), 10, 10);
    var running = follow();
    rollOplog();
    running.kill();
    update("c", 1, "{$inc: {n: 1}}");
    catchUp();
    assertEqual();
  }

  @Test
  void copyMayOutlastTheOplog() throws Exception {
    fill(source("c"), 3000, 10);
    var hold = to.failPoint("hangDuringBatchInsert", "'alwaysOn'", "{nss: '%s.c'}".formatted(db));
    var running = startSlowCopy(hold);
    update("c", 1, "{$inc: {n: 1}}");
    rollOplog();
    running.kill();
    hold.close();
    catchUp();
    assertEqual();
  }

  @Test
  void gapIsNeverJumped() throws Exception {
    fill(source("c"), 10, 10);
    BsonTimestamp early = from.newestOplogEntry();
    var running = follow();
    oxbow.run("pause").exits(0);
    source("c").deleteOne(id(1));
    rollOplog();
    source("c").deleteOne(id(2));

    oxbow.run("resume");
    running.await().exits(3).says("no longer has the history", "--refresh");
    sync().exits(2).says("no longer has the history");
    assertThat(target("c").countDocuments()).isEqualTo(10);

    catchUp("--refresh");
    assertEqual();

    oxbow.run("reset", "--yes").exits(0);
    sync("--mode", "changes", "--from", text(early)).exits(2).says("older than the source's oplog");
    catchUp();
    assertEqual();
  }
}
