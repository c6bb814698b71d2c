package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;

/** Upgrades and downgrades. -Dmatrix=4.2,5.0,6.0,7.0,8.0,8.3 runs every pair of those versions. */
class VersionsIT extends Workout {
  @AfterAll
  static void closeServers() {
    Cluster.closeVersions();
  }

  static Stream<Arguments> pairs() {
    String matrix = System.getProperty("matrix");
    if (matrix == null) {
      return Stream.of(Arguments.of("4.2", "8.3"), Arguments.of("8.3", "4.2"));
    }
    List<String> versions = List.of(matrix.split(",", -1));
    return versions.stream()
        .flatMap(source ->
            versions.stream()
                .filter(target -> !target.equals(source))
                .map(target -> Arguments.of(source, target)));
  }

  @ParameterizedTest(name = "{0} to {1}")
  @MethodSource("pairs")
  void endsEqual(String source, String target) throws Exception {
    from = Cluster.of(source);
    to = Cluster.of(target);
    migrate();
  }

  /** No 3.6 or 4.0 server can be had, so their driver and their way of reading are run on 4.2. */
  @Test
  @Tag("campaign")
  void routeOfTheOldestSources() throws Exception {
    from = Cluster.of("4.2");
    oxbow.environment.put("OXBOW_DRIVER", "legacy");
    prepare();
    var running = follow();
    assertThat(from.admin("{currentOp: 1, $all: true, appName: 'oxbow'}").toJson())
        .contains("\"5.1.4\"");
    running.kill();
    oxbow.run("reset", "--yes").exits(0);
    source().drop();
    migrate();
  }

  @Test
  void whatAnOlderTargetLacksIsNamedBeforeTheFirstWrite() throws Exception {
    to = Cluster.of("4.2");
    run("{create: 'series', timeseries: {timeField: 't'}}");
    run("{create: 'clustered', clusteredIndex: {key: {_id: 1}, unique: true}}");
    run("{createIndexes: 'c', indexes: [{key: {a: 1}, name: 'unseen', hidden: true}]}");
    check()
        .exits(2)
        .says(
            "is a time series",
            "is clustered. That needs a target of 6.0",
            "unseen, which is hidden");
    sync().exits(2).says("3 things");
    assertThat(target().listCollectionNames()).isEmpty();

    insert(source("stamps"), "{_id: 1}");
    update("stamps", 1, "{$set: {at: {$timestamp: {t: 0, i: 0}}}}");
    sync("--include", db + ".stamps").exits(3).says("{\"_id\": 1}", "Timestamp(0, 0)");
  }

  static Stream<String> olderVersions() {
    return Stream.of(System.getProperty("matrix", Cluster.VERSION).split(",", -1))
        .filter(version -> version.compareTo("5.0") >= 0 && !version.equals("8.3"));
  }

  @ParameterizedTest
  @MethodSource("olderVersions")
  void timeSeriesAreCarriedToANewerServer(String version) throws Exception {
    from = version.equals(Cluster.VERSION) ? from : Cluster.of(version);
    to = Cluster.of("8.3");
    run("{create: 'series', timeseries: {timeField: 't', metaField: 'm'}}");
    run("{createIndexes: 'series', indexes: [{key: {'m.kind': 1, t: -1}, name: 'v'}]}");
    insert(source("series"), "{t: {$date: 5000}, m: 1, v: 1}");
    catchUp();
    insert(source("series"), "{t: {$date: 6000}, m: 1, v: 2}");
    catchUp();
    assertThat(Checker.documentDifferences(source(), target(), "system.buckets.series")).isEmpty();
    assertThat(target("series").find(json("{v: 2}")).hintString("v")).hasSize(1);
  }
}
