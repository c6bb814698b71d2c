package dev.oxbow.bench;

import static dev.oxbow.bench.Table.number;

import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Sharded;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.awaitility.Awaitility;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/**
 * Each {@link Shape} is copied, verified and brought through a backlog, beside a ceiling and the
 * MongoDB tools.
 */
final class ShapesBenchmark {

  private static final String MASK_KEY = "--mask-key=the key of these masks";

  private final Rig rig;
  private final Shape shape;
  private final Cluster source;
  private final Cluster target;

  /** The tools have nothing like these, and Oxbow's own verification is their check. */
  private final boolean reshapes;

  private ShapesBenchmark(Rig rig, Shape shape, Cluster source, Cluster target) {
    this.rig = rig;
    this.shape = shape;
    this.source = source;
    this.target = target;
    reshapes = shape.include().startsWith("filter") || shape.include().startsWith("masks");
  }

  static void run(Rig rig, List<String> names, double scale) throws Exception {
    Table.heading(
        "Shapes",
        "Shape",
        "Documents / changes",
        "Copy, s",
        "Of the ceiling",
        "Target CPU, of the ceiling's",
        "Beside dump and restore",
        "Verify, s",
        "Backlog, s",
        "Of its ceiling",
        "Beside `--oplogReplay`");
    for (Shape shape :
        Shape.all(scale).stream().filter(one -> names.contains(one.name())).toList()) {
      try (Cluster other =
          switch (shape.layout()) {
            case SHARDED_SOURCE, SHARDED_TARGET -> Sharded.start(Cluster.VERSION, 2).cluster();
            case THREE_MEMBERS -> Cluster.start("three", 3);
            case PLAIN, TRANSACTIONS, ONE_KEY, INSERTS_ONLY -> null;
          }) {
        boolean reads = shape.layout() == Shape.Layout.SHARDED_SOURCE;
        rig.writesElsewhere = other != null && !reads;
        new ShapesBenchmark(
                rig, shape, reads ? other : rig.source, reads || other == null ? rig.target : other)
            .run();
        rig.writesElsewhere = false;
      }
      Rig.database(rig.source).drop();
      Rig.database(rig.target).drop();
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

  private void run() throws Exception {
    Map<String, List<BsonDocument>> made =
        IntStream.range(0, shape.documents())
            .boxed()
            .collect(
                Collectors.groupingBy(
                    shape::collectionOf,
                    Collectors.mapping(shape.document()::apply, Collectors.toList())));
    List<RawBsonDocument> batches = new ArrayList<>();
    made.forEach((collection, documents) -> batches.addAll(Rig.batches(collection, documents)));
    load(source, batches);
    List<RawBsonDocument> stored = shape.creation().isEmpty() && !reshapes ? batches : stored();

    Rig.Cost tools =
        shape.include().startsWith("masks")
            ? null
            : rig.measure(() -> rig.run(dumpAndRestore()), List::of);
    drop(target);
    Rig.Cost copy = rig.measure(() -> rig.run(sync()), this::differences);
    Rig.Cost verify = rig.measure(() -> rig.run(rig.oxbow("verify", MASK_KEY)), List::of);

    // A router has no oplog to replay, so the tool gets that of a replica set with the same
    // changes.
    if (!source.equals(rig.source)) {
      load(rig.source, batches);
      shape.change(source.client);
    }
    Path dump = rig.dumpOplogOf(() -> shape.change(rig.source.client));
    Rig.Cost backlog = rig.measure(() -> rig.run(sync()), this::differences);
    if (reshapes) {
      rig.run(rig.oxbow("verify", MASK_KEY));
    }
    rig.run(rig.oxbow("reset", "--yes"));
    drop(target);

    Rig.Cost ceiling = rig.measure(() -> load(target, stored), List::of);
    Rig.Cost ready = null;
    if (shape.creation().isEmpty() && !reshapes) {
      var changes = new ReadyChanges(batches, rig.source);
      ready = rig.measure(() -> changes.sendTo(target), () -> differencesIn(target));
    }
    Rig.Cost replay = reshapes ? null : replay(dump, stored);
    Table.row(
        shape.title()
            + (shape.collections() > 1 ? " (" + number(shape.collections(), 0) + ")" : ""),
        number(shape.documents(), 0) + " / " + number(shape.changes(), 0),
        number(copy.seconds(), 1),
        Table.share(ceiling, copy),
        number(100.0 * copy.targetCpu().toMillis() / ceiling.targetCpu().toMillis(), 0) + "%",
        Table.ratio(tools, copy),
        number(verify.seconds(), 1),
        number(backlog.seconds(), 1),
        Table.share(ready, backlog),
        Table.ratio(replay, backlog));
  }

  private Rig.Cost replay(Path dump, List<RawBsonDocument> start) throws Exception {
    Cluster onto = shape.layout() == Shape.Layout.SHARDED_TARGET ? rig.target : target;
    drop(onto);
    load(onto, start);
    return rig.measure(
        () ->
            rig.run(
                Rig.tool("mongorestore", "--uri", onto.uri(), "--oplogReplay", dump.toString())),
        () -> differencesIn(onto));
  }

  /** A server keeps a dropped collection's files for its snapshots, and would run out of them. */
  private void drop(Cluster side) {
    Rig.database(side).drop();
    if (shape.collections() > 1000) {
      String window = "{setParameter: 1, minSnapshotHistoryWindowInSeconds: %s}";
      Object usual = side.admin(window.formatted(0)).get("was");
      Awaitility.await()
          .atMost(Duration.ofMinutes(5))
          .pollInterval(Duration.ofSeconds(3))
          .until(() -> {
            var _ = Rig.awaitMajority(side);
            side.admin("{fsync: 1}");
            try (var files = Files.list(side.member().directory().resolve("data"))) {
              return files.count() < shape.collections() / 2;
            }
          });
      side.admin(window.formatted(usual));
    }
  }

  private List<String> differencesIn(Cluster onto) {
    return Checker.documentDifferences(Rig.database(rig.source), Rig.database(onto), storage());
  }

  private String storage() {
    return (shape.creation().isEmpty() ? "" : "system.buckets.") + shape.collectionOf(0);
  }

  /** What Oxbow has to write: a time series' buckets, or the documents that a filter leaves. */
  private List<RawBsonDocument> stored() {
    return Rig.batches(
        storage(),
        Rig.database(source)
            .getCollection(storage(), RawBsonDocument.class)
            .find(filter())
            .into(new ArrayList<>()));
  }

  private BsonDocument filter() {
    return BsonDocument.parse(shape.include().startsWith("filter") ? Shape.FILTER : "{}");
  }

  private Duration load(Cluster side, List<RawBsonDocument> batches) throws Exception {
    List<String> names =
        IntStream.range(0, shape.collections()).mapToObj(shape::collectionOf).toList();
    Rig.runAll(
        side,
        names.stream()
            .map(name -> BsonDocument.parse("{create: '%s'%s}".formatted(name, shape.creation())))
            .toList(),
        4);
    if (side.admin("{hello: 1}").containsKey("msg")) {
      side.admin(
          "{shardCollection: '%s.%s', key: {_id: 'hashed'}}"
              .formatted(Rig.DATABASE, Rig.COLLECTION));
    }
    Rig.runAll(side, batches, 4);
    if (!shape.indexes().isEmpty()) {
      Rig.database(side)
          .runCommand(
              BsonDocument.parse(
                  IntStream.range(0, shape.indexes().size())
                      .mapToObj(i -> "{name: 'i%d', %s}".formatted(i, shape.indexes().get(i)))
                      .collect(
                          Collectors.joining(
                              ", ",
                              "{createIndexes: '" + Rig.COLLECTION + "', indexes: [",
                              "]}"))));
    }
    return Rig.awaitMajority(side);
  }

  private String sync() {
    return rig.oxbow(
        "sync",
        "--source",
        source.uri(),
        "--target",
        target.uri(),
        "--until",
        "caught-up",
        MASK_KEY,
        "--include",
        shape.include().isEmpty()
            ? Rig.DATABASE
            : "{namespace: '%s.%s', %s}".formatted(Rig.DATABASE, Rig.COLLECTION, shape.include()));
  }

  private String dumpAndRestore() throws Exception {
    return Rig.tool("mongodump", "--uri", source.uri(), "--db", Rig.DATABASE, "--archive")
        + (reshapes ? " --collection " + Rig.COLLECTION + " --query '" + Shape.FILTER + "'" : "")
        + " | "
        + Rig.tool("mongorestore", "--uri", target.uri(), "--archive");
  }

  private List<String> differences() {
    if (reshapes) {
      long wanted = Rig.database(source).getCollection(Rig.COLLECTION).countDocuments(filter());
      return wanted == Rig.database(target).getCollection(Rig.COLLECTION).countDocuments()
          ? List.of()
          : List.of("the counts differ");
    }
    // A sharded target adds the index of its key.
    return shape.layout() == Shape.Layout.SHARDED_TARGET
        ? Checker.documentDifferences(Rig.database(source), Rig.database(target), Rig.COLLECTION)
        : Checker.differences(Rig.database(source), Rig.database(target));
  }
}
