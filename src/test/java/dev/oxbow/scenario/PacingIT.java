package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.regex.Pattern;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.junit.jupiter.api.Test;

/**
 * The delay, the rate, the load guard, the checkpoint's mirror, the config file and the preflight.
 */
class PacingIT extends Scenario {
  @Test
  void delayKeepsTheTargetBehind() throws Exception {
    fill(source("c"), 5, 10);
    var running = follow("--delay", "5s");
    awaitStatus(running, status -> status.getString("waitingOn").contains("--delay"));
    long written = System.nanoTime();
    source("c").drop();
    await(running, () -> target().listCollectionNames().first() == null);
    assertThat(Duration.ofNanos(System.nanoTime() - written))
        .isGreaterThanOrEqualTo(Duration.ofSeconds(5));
  }

  @Test
  void rateAndLoadGuardHoldTheCopyBack() throws Exception {
    fill(source("c"), 3000, 10);
    var running = start("--rate", "100", "--max-load", "1");
    await(running, () -> target("c").estimatedDocumentCount() > 0);
    try (var _ =
        from.failPoint("hangDuringBatchInsert", "'alwaysOn'", "{nss: '%s.load'}".formatted(db))) {
      for (int i = 0; i < 2; i++) {
        Thread.ofVirtual().start(() -> insert(source("load"), "{}"));
      }
      awaitStatus(
          running, status -> status.getString("waitingOn").contains("2 operations are running"));
      assertThat(target("c").countDocuments()).isLessThan(3000);
    }
    await(running, () -> source("load").countDocuments() == 2);
    finish(running);
    assertEqual();
  }

  @Test
  void configFileRunsTheSameJobThatCheckLooksAt() throws Exception {
    fill(source("c"), 10, 10);
    oxbow.environment.put("FROM", from.uri());
    String mirror = from.uri().replace("/?", "/" + db + "mirror.positions?");
    Path config =
        Files.writeString(
            oxbow.home.resolve("job.yaml"),
            "\uFEFFsource: ${FROM}\r\nTarget: %s\r\nname: %s\r\nuntil: caught-up\r\ncheckpoint: %s\r\ninclude:\r\n  - namespace: %s.c\r\n    filter: {_id: {$lt: 4}}\r\n"
                .formatted(to.uri(), db, mirror, db));
    BsonTimestamp before = to.newestOplogEntry();

    Document report =
        Document.parse(
            oxbow.run("check", "--config", config.toString(), "--json").exits(0).output());
    assertThat(report.getList("findings", Document.class))
        .extracting(finding -> finding.getString("topic"))
        .contains(
            "versions",
            "rights",
            "feature compatibility",
            "storage engine",
            "oplog window",
            "free space",
            "local disk");
    oxbow
        .run("check", "--config", config.toString(), "--include", db + ".nothing")
        .exits(2)
        .says("blocker", "matches nothing", "Not ready");
    assertThat(
            to.oplog()
                .find(
                    new Document("ts", new Document("$gt", before))
                        .append("ns", Pattern.compile("^(__oxbow|" + db + ")\\."))))
        .isEmpty();
    assertThat(oxbow.home.resolve("jobs")).doesNotExist();

    oxbow.run("sync", "--config", config.toString()).exits(0);
    assertThat(target("c").countDocuments()).isEqualTo(4);
    assertThat(from.client.getDatabase(db + "mirror").getCollection("positions").find().first())
        .containsEntry("_id", db)
        .containsEntry("ts", checkpointOf(oxbow.status()));
  }
}
