package dev.oxbow.scenario;

import static com.mongodb.client.model.Filters.eq;
import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Oxbow;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import org.junit.jupiter.api.Test;

/** Exit 2, one message, nothing written. */
class RefusalIT extends Scenario {
  private Oxbow.Result refused(String source, String target) throws Exception {
    return nothingWritten(
        oxbow.run("sync", "--source", source, "--target", target, "--name", db, "--include", db));
  }

  private Oxbow.Result nothingWritten(Oxbow.Result result) {
    result.exits(2);
    assertThat(result.output()).startsWith("oxbow: ").containsOnlyOnce("oxbow: ");
    assertThat(ledger("jobs").find(eq("_id", db))).isEmpty();
    assertThat(oxbow.home.resolve("jobs")).doesNotExist();
    return result;
  }

  @Test
  void sameDeploymentUnderAnotherName() throws Exception {
    refused(to.uri(), "mongodb://" + to.member().address().replace("127.0.0.1", "localhost"))
        .says("the same deployment");
  }

  @Test
  void unreachableSource() throws Exception {
    // Bound but not listening, so that the port is this test's own and refuses connections.
    try (var closed = new Socket()) {
      closed.bind(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0));
      var result = refused("mongodb://user:hunter2@127.0.0.1:" + closed.getLocalPort(), to.uri());
      assertThat(result.says("The source is unreachable", "Connection refused").output())
          .doesNotContain("hunter2");
    }
  }

  @Test
  void oneShardOfACluster() throws Exception {
    try (Cluster shard = Cluster.start("shard", 1, "--shardsvr")) {
      refused(shard.uri(), to.uri()).says("one part of a sharded cluster", "mongos");
    }
  }

  @Test
  void allFindingsComeAtOnce() throws Exception {
    fill(source("taken"), 5, 10);
    fill(source("fine"), 5, 10);
    run("{create: 'log', capped: true, size: 4096}");
    insert(source("log"), "{n: 1}");

    insert(target("taken"), "{_id: 'theirs'}");
    nothingWritten(
            sync(
                "--include",
                db,
                "--include",
                db + ".Fines",
                "--include",
                include("log", "filter: {n: 1}"),
                "--include",
                include("fine", "drop: ['Pad']")))
        .says(
            "4 things",
            "taken already holds documents",
            "log cannot be carried: it is capped",
            "has the field 'Pad'",
            "matches nothing that can be moved. Letter case counts. The source has: "
                + db
                + ".fine,");
    assertThat(target().listCollectionNames()).containsExactly("taken");
    assertThat(target("taken").countDocuments()).isOne();
  }

  @Test
  void badOptions() throws Exception {
    nothingWritten(sync("--from", "yesterday-ish", "--mode", "changes")).says("not a time");
    nothingWritten(sync("--from", "2027-01-05")).says("--mode changes");
    nothingWritten(sync("--mode", "changes", "--from", "2037-01-01")).says("in the future");
    nothingWritten(sync("--include", include("c", "filter: {n: 1}"), "--delay", "1h"))
        .says("--delay promises");
    nothingWritten(sync("--three-way")).says("Unknown option --three-way");
    refused("file:/somewhere", to.uri()).says("mongodb://");
    assertThat(
            nothingWritten(oxbow.run("sync", "--source", "mongodb://u:hunter2", "secret@127.0.0.1"))
                .output())
        .doesNotContain("hunter2", "secret");
    oxbow.run("status").exits(2).says("There is no job");
  }

  @Test
  void secondJobOnTheSameCollectionsOrInTheOppositeDirection() throws Exception {
    fill(source("c"), 5, 10);
    catchUp();
    oxbow
        .run("sync", "--source", from.uri(), "--target", to.uri(), "--include", db)
        .exits(2)
        .says("is written by the job " + db);
    oxbow
        .run(
            "sync",
            "--source",
            to.uri(),
            "--target",
            from.uri(),
            "--include",
            db,
            "--mode",
            "changes",
            "--from",
            "now")
        .exits(2)
        .says("the other way");
  }
}
