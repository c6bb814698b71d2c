package dev.oxbow.bench;

import static dev.oxbow.bench.Table.number;

import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Sharded;
import java.util.List;
import java.util.Random;
import java.util.function.Supplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.Document;

/**
 * Copies of other shapes than one collection of small documents, each once by Oxbow and once by the
 * dump tools.
 */
final class ShapesBenchmark {
  static final List<String> SHAPES = List.of("collections", "large", "filtered", "sharded");
  private static final String FILTER = "{\"status\": \"paid\"}";

  private ShapesBenchmark() {}

  static void run(Rig rig, List<String> shapes, double scale) throws Exception {
    Table.heading(
        "Other shapes",
        "Copy of",
        "Oxbow, s",
        "mongodump \\| mongorestore, s",
        "Ratio",
        "Own CPU, s: Oxbow / tools");
    for (String shape : shapes) {
      switch (shape) {
        case "collections" -> collections(rig, (int) (5000 * scale));
        case "large" -> large(rig, (int) (200 * scale));
        case "filtered" -> filtered(rig, (int) (50_000 * scale));
        default -> sharded(rig, (int) (50_000 * scale));
      }
      Rig.database(rig.source).drop();
    }
  }

  static void createCollections(Rig rig, int count) throws Exception {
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

  private static void collections(Rig rig, int count) throws Exception {
    createCollections(rig, count);
    compare(
        rig,
        rig.source,
        number(count, 0) + " collections of 10 documents",
        List.of(),
        List.of(),
        () -> Checker.differences(Rig.database(rig.source), Rig.database(rig.target)));
  }

  private static void large(Rig rig, int count) throws Exception {
    var random = new Random(1);
    for (int i = 0; i < count; i++) {
      byte[] data = new byte[1 << 20];
      random.nextBytes(data);
      Rig.database(rig.source).getCollection(Rig.COLLECTION).insertOne(new Document("data", data));
    }
    compare(
        rig,
        rig.source,
        number(count, 0) + " documents of 1 MB",
        List.of(),
        List.of(),
        () -> Checker.differences(Rig.database(rig.source), Rig.database(rig.target)));
  }

  private static void filtered(Rig rig, int count) throws Exception {
    Rig.load(rig.source, Rig.batches(new Workload().documents(count)), 2);
    Rig.database(rig.source)
        .getCollection(Rig.COLLECTION)
        .aggregate(
            List.of(
                BsonDocument.parse("{$match: " + FILTER + "}"),
                BsonDocument.parse("{$out: {db: 'expected', coll: 'orders'}}")))
        .toCollection();
    compare(
        rig,
        rig.source,
        "A fifth of " + number(count, 0) + " documents, by a filter",
        List.of(
            "--include",
            "{namespace: '%s.%s', filter: %s}".formatted(Rig.DATABASE, Rig.COLLECTION, FILTER)),
        List.of("--collection", Rig.COLLECTION, "--query", FILTER),
        () ->
            Checker.documentDifferences(
                rig.source.client.getDatabase("expected"),
                Rig.database(rig.target),
                Rig.COLLECTION));
    rig.source.client.getDatabase("expected").drop();
  }

  private static void sharded(Rig rig, int count) throws Exception {
    try (Sharded sharded = Sharded.start(Cluster.VERSION, 2)) {
      Cluster source = sharded.cluster();
      source.admin(
          "{shardCollection: '%s.%s', key: {customer: 'hashed'}}"
              .formatted(Rig.DATABASE, Rig.COLLECTION));
      Rig.load(source, Rig.batches(new Workload().documents(count)), 2);
      compare(
          rig,
          source,
          number(count, 0) + " documents on two shards",
          List.of(),
          List.of(),
          () -> Checker.differences(Rig.database(source), Rig.database(rig.target)));
    }
  }

  private static void compare(
      Rig rig,
      Cluster source,
      String shape,
      List<String> options,
      List<String> dumpOptions,
      Supplier<List<String>> differences)
      throws Exception {
    String sync =
        rig.oxbow(
            Stream.concat(
                    Stream.of(
                        "sync",
                        "--source",
                        source.uri(),
                        "--target",
                        rig.target.uri(),
                        "--mode",
                        "copy"),
                    options.stream())
                .toArray(String[]::new));
    Rig.Cost own = rig.measure(() -> rig.run(sync), differences);
    rig.run(rig.oxbow("remove"));
    Rig.database(rig.target).drop();
    String pipe =
        Rig.tool(
                "mongodump",
                Stream.concat(
                        Stream.of("--uri", source.uri(), "--db", Rig.DATABASE, "--archive"),
                        dumpOptions.stream())
                    .toArray(String[]::new))
            + " | "
            + Rig.tool("mongorestore", "--uri", rig.target.uri(), "--archive");
    Rig.Cost tools = rig.measure(() -> rig.run(pipe), differences);
    Rig.database(rig.target).drop();
    Table.row(
        shape,
        number(own.seconds(), 1),
        number(tools.seconds(), 1),
        number(tools.seconds() / own.seconds(), 1) + "x",
        number(own.ownCpu().toMillis() / 1e3, 1)
            + " / "
            + number(tools.ownCpu().toMillis() / 1e3, 1));
  }
}
