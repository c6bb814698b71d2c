package dev.oxbow.bench;

import dev.oxbow.testing.Browser;
import dev.oxbow.testing.ConsoleClient;
import dev.oxbow.testing.Oxbow;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.BsonArray;
import org.bson.BsonDocument;

/** How quickly the console answers for a running job of many collections. */
final class ConsoleBenchmark {
  private static final int TIMES = 20;

  private ConsoleBenchmark() {}

  private interface Step {
    void take(int round) throws Exception;
  }

  static void run(Rig rig, int collections) throws Exception {
    createCollections(rig, collections);
    try (var oxbow = new Oxbow()) {
      Oxbow.Running job =
          oxbow.start(
              List.of(
                  "sync",
                  "--source",
                  rig.source.uri(),
                  "--target",
                  rig.target.uri(),
                  "--name",
                  "many"));
      ConsoleClient console = ConsoleClient.of(job);
      Awaitility.await()
          .atMost(Duration.ofHours(1))
          .pollInterval(Duration.ofSeconds(3))
          .until(() -> console.status("many").getBoolean("readyForCutover"));
      Table.heading(
          "The console, with " + collections + " collections",
          "What",
          "Median, ms",
          "95th percentile, ms",
          "Slowest, ms");
      try (var browser = new Browser()) {
        time(
            "Opening the job's page, in Chromium",
            _ -> {
              browser.page.navigate(console.link());
              browser.page.locator("#collections tbody tr").first().waitFor();
            });
        time(
            "A search, in Chromium",
            round -> {
              String name = Rig.DATABASE + ".c" + (collections - 1 - round);
              browser.page.fill("#search", name);
              browser.page.waitForFunction(
                  "name => document.querySelector('#collections tbody th')?.textContent === name",
                  name);
            });
      }
      for (String path : List.of("/api/jobs/many", "/api/jobs/many/report", "/metrics")) {
        time("`GET " + path.replace("many", "NAME") + "`", _ -> console.expect(200, path, null));
      }
      job.process().destroy();
      job.await().exits(0);
      oxbow.run("remove").exits(0);
    }
    Rig.database(rig.source).drop();
    Rig.database(rig.target).drop();
  }

  private static void time(String what, Step step) throws Exception {
    var millis = new ArrayList<Long>();
    for (int round = 0; round < TIMES; round++) {
      long began = System.nanoTime();
      step.take(round);
      millis.add(Duration.ofNanos(System.nanoTime() - began).toMillis());
    }
    LatencyBenchmark.print(what, millis);
  }

  private static void createCollections(Rig rig, int count) throws Exception {
    var documents = new BsonArray(new Workload().documents(10));
    Rig.runAll(
        rig.source,
        IntStream.range(0, count)
            .mapToObj(i ->
                BsonDocument.parse("{insert: 'c%d', writeConcern: {w: 1}}".formatted(i))
                    .append("documents", documents))
            .toList(),
        4);
  }
}
