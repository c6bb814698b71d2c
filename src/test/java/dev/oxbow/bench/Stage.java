package dev.oxbow.bench;

import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Sharded;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.awaitility.Awaitility;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;

/** The two deployments of one {@link Shape}, with its documents on the source. */
final class Stage implements AutoCloseable {
  private static final String MASK_KEY = "--mask-key=the key of these masks";

  final Cluster source;
  final Cluster target;

  /** The tools have nothing like these, and Oxbow's own verification is their check. */
  final boolean reshapes;

  /** The inserts that filled the source. */
  final List<RawBsonDocument> batches = new ArrayList<>();

  /** Those that fill a target. */
  final List<RawBsonDocument> stored;

  private final Rig rig;
  private final Shape shape;

  Stage(Rig rig, Shape shape) throws Exception {
    this.rig = rig;
    this.shape = shape;
    source =
        shape.layout() == Shape.Layout.SHARDED_SOURCE
            ? Sharded.start(Cluster.VERSION, 2).cluster()
            : rig.source;
    target =
        shape.layout() == Shape.Layout.SHARDED_TARGET
            ? Sharded.start(Cluster.VERSION, 2).cluster()
            : shape.layout() == Shape.Layout.THREE_MEMBERS ? Cluster.start("three", 3) : rig.target;
    reshapes = shape.include().startsWith("filter") || shape.include().startsWith("masks");
    IntStream.range(0, shape.documents())
        .boxed()
        .collect(Collectors.groupingBy(shape::collectionOf))
        .forEach((collection, numbers) ->
            batches.addAll(
                Rig.batches(collection, numbers.stream().map(shape.document()::apply).toList())));
    load(source, batches);
    stored = shape.creation().isEmpty() && !reshapes ? batches : readStored();
  }

  Rig.Cost measure(Callable<Duration> work, Callable<List<String>> check) throws Exception {
    return rig.measure(target, work, check);
  }

  String verify() {
    return rig.oxbow("verify", MASK_KEY);
  }

  /** Ends the job, and empties the target. */
  void reset() throws Exception {
    rig.run(rig.oxbow("reset", "--yes"));
    drop(target);
  }

  /** A server keeps a dropped collection's files for its snapshots, and would run out of them. */
  void drop(Cluster side) {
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

  List<String> differencesIn(Cluster onto) {
    return Checker.documentDifferences(Rig.database(rig.source), Rig.database(onto), storage());
  }

  private String storage() {
    return (shape.creation().isEmpty() ? "" : "system.buckets.") + shape.collectionOf(0);
  }

  /** What Oxbow has to write: a time series' buckets, or the documents that a filter leaves. */
  private List<RawBsonDocument> readStored() {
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

  Duration load(Cluster side, List<RawBsonDocument> batches) throws Exception {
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

  String sync() {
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

  String dumpAndRestore() throws Exception {
    return Rig.tool("mongodump", "--uri", source.uri(), "--db", Rig.DATABASE, "--archive")
        + (reshapes ? " --collection " + Rig.COLLECTION + " --query '" + Shape.FILTER + "'" : "")
        + " | "
        + Rig.tool("mongorestore", "--uri", target.uri(), "--archive");
  }

  List<String> differences() {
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

  @Override
  public void close() {
    Stream.of(source, target)
        .filter(side -> !side.equals(rig.source) && !side.equals(rig.target))
        .forEach(Cluster::close);
    Rig.database(rig.source).drop();
    Rig.database(rig.target).drop();
  }
}
