package dev.oxbow.scenario;

import static com.mongodb.client.model.Filters.eq;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.oxbow.local.LocalServer;
import dev.oxbow.testing.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.awaitility.Awaitility;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Elections and rollbacks in a set of three, as the source and as the target. */
@Tag("campaign")
class FailoverIT extends Scenario {
  private static Cluster three;

  @BeforeAll
  static void startSet() throws Exception {
    three = Cluster.start("three", 3, "--oplogSize", "500");
  }

  @AfterAll
  static void stopSet() {
    three.close();
  }

  private static LocalServer primary() {
    String address = three.admin("{hello: 1}").getString("primary");
    return three.set.members().stream()
        .filter(member -> member.address().equals(address))
        .findAny()
        .orElseThrow();
  }

  private static void on(LocalServer member, Consumer<MongoClient> action) {
    try (MongoClient direct =
        MongoClients.create("mongodb://" + member.address() + "/?directConnection=true")) {
      action.accept(direct);
    }
  }

  private static void on(LocalServer member, String command) {
    on(member, direct -> direct.getDatabase("admin").runCommand(json(command)));
  }

  private static void awaitAllMembers() {
    three
        .client
        .getDatabase("noise")
        .getCollection("c")
        .withWriteConcern(new WriteConcern(3))
        .insertOne(new Document());
  }

  /** Returns the members that no longer replicate. */
  private static List<LocalServer> stopReplication() {
    awaitAllMembers();
    LocalServer primary = primary();
    List<LocalServer> others =
        three.set.members().stream().filter(member -> !member.equals(primary)).toList();
    for (LocalServer member : others) {
      on(
          member,
          direct -> {
            var admin = direct.getDatabase("admin");
            int count =
                admin
                    .runCommand(json("{configureFailPoint: 'stopReplProducer', mode: 'alwaysOn'}"))
                    .get("count", Number.class)
                    .intValue();
            admin.runCommand(
                json(
                    "{waitForFailPoint: 'stopReplProducer', timesEntered: %d, maxTimeMS: 60000}"
                        .formatted(count + 1)));
          });
    }
    return others;
  }

  /** Kills the primary, so that what only it has is rolled back. */
  private static void failOver(LocalServer primary, List<LocalServer> others) throws Exception {
    primary.close();
    others.forEach(member -> on(member, "{configureFailPoint: 'stopReplProducer', mode: 'off'}"));
    three.awaitPrimary();
    primary.restart();
  }

  @Test
  void sourceStepsDownInMidCopy() throws Exception {
    from = three;
    fill(source("c"), 4000, 100);
    awaitAllMembers();
    var hold = to.holdInserts(db + ".c", 1);
    // One member's address is enough to follow the set.
    var running =
        oxbow.start(
            List.of(
                "sync",
                "--source",
                "mongodb://" + primary().address(),
                "--target",
                to.uri(),
                "--name",
                db,
                "--include",
                db,
                "--parallel",
                "1"));
    hold.awaitHit();
    three.admin("{replSetStepDown: 10, secondaryCatchUpPeriodSecs: 10}");
    hold.close();
    three.awaitPrimary();
    update("c", 0, "{$inc: {n: 1}}");
    awaitEqual(running);
  }

  @Test
  @Tag("campaign")
  void writeThatTheSourceRollsBackNeverReachesTheTarget() throws Exception {
    from = three;
    fill(source("c"), 10, 100);
    var running = follow();
    LocalServer primary = primary();
    List<LocalServer> others = stopReplication();
    source("c").withWriteConcern(WriteConcern.W1).insertOne(id(100));
    Awaitility.await()
        .during(Duration.ofSeconds(2))
        .until(() -> target("c").countDocuments() == 10);
    failOver(primary, others);
    update("c", 1, "{$inc: {n: 1}}");
    awaitEqual(running);
    assertThat(source("c").countDocuments(id(100))).isZero();
  }

  @Test
  void batchesThatTheTargetRollsBackAreCopiedAgain() throws Exception {
    to = three;
    fill(source("c"), 3000, 100);
    var hold = to.failPoint("hangDuringBatchInsert", "'alwaysOn'", "{nss: '%s.c'}".formatted(db));
    var running = startSlowCopy(hold);
    LocalServer primary = primary();
    List<LocalServer> others = stopReplication();
    hold.close();
    await(running, () -> target("c").countDocuments() >= 1000);
    assertThat(
            ledger("ranges")
                .countDocuments(
                    new Document("job", db).append("ranges.last", new Document("$exists", true))))
        .isZero();
    failOver(primary, others);
    awaitEqual(running);
    assertThat(target("c").countDocuments(eq("n", 0))).isEqualTo(3000);
  }
}
