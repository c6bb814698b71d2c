package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.local.LocalServer;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import java.util.List;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Standalone servers and secondaries. */
class TopologiesIT extends Workout {
  @Test
  @Tag("campaign")
  void standaloneServerIsATargetAndASourceForACopy() throws Exception {
    try (Cluster alone = Cluster.standalone(Cluster.VERSION)) {
      to = alone;
      migrate();
      oxbow.run("remove").exits(0);

      from = alone;
      to = Cluster.target();
      sync().exits(2).says("standalone", "--mode copy", "--replSet");
      sync("--mode", "copy").exits(0).says("Stop its writes first");
      assertEqual();
      update("c", 5, "{$inc: {n: 1}}");
      sync("--refresh").exits(0);
      assertEqual();
    }
  }

  @Test
  @Tag("campaign")
  void secondaryServesTheReads() throws Exception {
    try (Cluster pair = Cluster.start("pair", 2)) {
      from = pair;
      fill(source("c"), 500, 10);
      String primary = pair.admin("{hello: 1}").getString("me");
      String secondary =
          pair.set.members().stream()
              .map(LocalServer::address)
              .filter(address -> !address.equals(primary))
              .findAny()
              .orElseThrow();
      source().runCommand(json("{profile: 2}"));
      for (String uri :
          List.of(
              pair.uri() + "&readPreference=secondary",
              "mongodb://" + secondary + "/?directConnection=true")) {
        source("c").updateMany(json("{}"), json("{$inc: {n: 1}}"));
        oxbow
            .run(
                "sync",
                "--source",
                uri,
                "--target",
                to.uri(),
                "--name",
                db,
                "--include",
                db,
                "--until",
                "caught-up")
            .exits(0);
        assertThat(Checker.documentDifferences(source(), target(), "c")).isEmpty();
      }
      assertThat(source("system.profile").find(json("{appName: 'oxbow'}"))).isEmpty();
    }
  }
}
