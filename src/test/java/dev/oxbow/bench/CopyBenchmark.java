package dev.oxbow.bench;

import static dev.oxbow.bench.Table.microsEach;
import static dev.oxbow.bench.Table.number;
import static java.util.stream.Collectors.joining;

import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import org.bson.RawBsonDocument;

/**
 * A copy with its indexes: by Oxbow, by the dump tools, and by a loader that has every batch ready
 * in memory.
 */
final class CopyBenchmark {
  private static final int ROUNDS = Integer.getInteger("rounds", 3);
  private static final String CEILING = "Ceiling: ready batches, then one `createIndexes`";

  private CopyBenchmark() {}

  static void run(Rig rig, double scale) throws Exception {
    int documents = (int) (150_000 * scale);
    List<RawBsonDocument> batches = Rig.batches(new Workload().documents(documents));
    Rig.load(rig.source, batches, 2);

    var ways = new LinkedHashMap<String, Callable<Duration>>();
    int cores = Runtime.getRuntime().availableProcessors();
    ways.put(CEILING, () -> ownCpuOf(() -> Rig.load(rig.target, batches, 2 * cores)));
    ways.put(
        "The same loader, with the indexes built side by side",
        () -> ownCpuOf(() -> Rig.loadWithBuildsApart(rig.target, batches, 2 * cores)));
    ways.put(
        "The first, beside the source's reads",
        () -> rig.besideReads(() -> ownCpuOf(() -> Rig.load(rig.target, batches, 2 * cores))));
    ways.put("Oxbow", () -> rig.run(rig.sync("--mode", "copy")));
    String pipe =
        Rig.tool("mongodump", "--uri", rig.source.uri(), "--db", Rig.DATABASE, "--archive")
            + " | "
            + Rig.tool("mongorestore", "--uri", rig.target.uri(), "--archive");
    ways.put("mongodump \\| mongorestore", () -> rig.run(pipe));

    Map<String, List<Rig.Cost>> costs = new LinkedHashMap<>();
    for (int round = 0; round < ROUNDS; round++) {
      for (var way : ways.entrySet()) {
        costs
            .computeIfAbsent(way.getKey(), _ -> new ArrayList<>())
            .add(rig.measure(way.getValue()));
        if (way.getKey().equals("Oxbow")) {
          rig.run(rig.oxbow("remove"));
        }
        Rig.database(rig.target).drop();
      }
    }
    Rig.database(rig.source).drop();
    print(costs, documents);
  }

  private static void print(Map<String, List<Rig.Cost>> costs, int documents) {
    double ceiling = Table.median(costs.get(CEILING)).seconds();
    Table.heading(
        "Copy of " + number(documents, 0) + " documents with 3 indexes",
        "By",
        "Median, s",
        "Rounds, s",
        "Of the ceiling's rate",
        "Target CPU, µs a document",
        "Own CPU, µs a document");
    costs.forEach((way, rounds) -> {
      Rig.Cost median = Table.median(rounds);
      Table.row(
          way,
          number(median.seconds(), 1),
          rounds.stream().map(cost -> number(cost.seconds(), 1)).collect(joining(", ")),
          number(100 * ceiling / median.seconds(), 0) + "%",
          microsEach(median.targetCpu(), documents),
          microsEach(median.ownCpu(), documents));
    });
  }

  private interface Load {
    void run() throws Exception;
  }

  private static Duration ownCpuOf(Load load) throws Exception {
    Duration before = Rig.ownCpu();
    load.run();
    return Rig.ownCpu().minus(before);
  }
}
