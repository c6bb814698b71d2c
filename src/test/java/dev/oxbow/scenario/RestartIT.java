package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.testing.Cluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.bson.Document;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Servers that are killed, and come back as themselves or as someone else. With default names and
 * selection.
 */
class RestartIT extends Scenario {
  @Override
  List<String> syncLine(String... options) {
    return Stream.concat(
            Stream.of("sync", "--source", from.uri(), "--target", to.uri()), Stream.of(options))
        .toList();
  }

  @Test
  @Tag("campaign")
  void restartsAreWaitedOutButAReplacedSourceIsRefused() throws Exception {
    try (Cluster a = Cluster.launch("a", Cluster.VERSION, 1, "--oplogSize", "200");
        Cluster b = Cluster.launch("b", Cluster.VERSION, 1, "--oplogSize", "200")) {
      from = a.initiate();
      to = b.initiate();
      fill(source("c"), 5000, 100);
      source("c").createIndex(json("{u: 1}"));
      var running = startSlowCopy(to.holdInserts(db + ".c", 2));
      to.member().close();
      awaitStatus(
          running, status -> status.getString("waitingOn").contains("the target is unreachable"));
      update("c", 1, "{$inc: {n: 1}}");
      to.member().restart();
      awaitEqual(running);

      from.member().close();
      awaitStatus(
          running,
          status ->
              status.getString("waitingOn").contains("the source is unreachable")
                  && status.get("lagSeconds") == null);
      from.member().restart();
      from.awaitPrimary();
      from.client
          .getDatabase("later")
          .getCollection("dotted.name")
          .insertOne(new Document("_id", 1));
      update("c", 2, "{$inc: {n: 1}}");
      awaitEqual(running);
      assertThat(to.client.getDatabase("later").getCollection("dotted.name").countDocuments())
          .isOne();
      oxbow.run("stop").exits(0);

      from.member().close();
      Path data = from.member().directory().resolve("data");
      Cluster.deleteTree(data);
      Files.createDirectory(data);
      from.member().restart();
      from.initiate();
      sync().exits(2).says("The source was replaced", "oxbow reset a-to-b-");
      assertThat(target("c").countDocuments()).isEqualTo(5000);

      oxbow.run("reset", "--yes").exits(0);
      assertThat(to.client.listDatabaseNames())
          .containsExactlyInAnyOrder("admin", "config", "local");
    }
  }

  @Test
  @Tag("campaign")
  void killedTargetDoesNotEvictEarlyFromACappedCollection() throws Exception {
    try (Cluster own = Cluster.start("b", 1)) {
      to = own;
      run("{create: 'log', capped: true, size: 65536, max: 10}");
      fill(source("log"), 10, 1);
      var running = follow("--include", db);
      awaitEqual(running);
      // It saves a count of ten, and dies between the deletes and the inserts.
      to.admin("{fsync: 1}");
      var hold = to.holdInserts(db + ".log", 0);
      insert(source("log"), "{_id: 10}", "{_id: 11}");
      hold.awaitHit();
      assertThat(target("log").countDocuments()).isLessThan(10);
      to.member().close();
      to.member().restart();
      to.awaitPrimary();

      awaitEqual(running);
    }
  }
}
