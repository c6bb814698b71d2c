package dev.oxbow.bench;

import static dev.oxbow.bench.Table.number;

import dev.oxbow.testing.Cluster;
import java.nio.file.Path;
import java.util.List;
import org.bson.BsonTimestamp;

/**
 * Each {@link Shape} is copied, verified and brought through a backlog, beside a ceiling and the
 * MongoDB tools.
 */
record ShapesBenchmark(Rig rig, Shape shape, Stage stage) {
  private static final int GOAL = 3;

  static void run(Rig rig, List<Shape> shapes) throws Exception {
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
    for (Shape shape : shapes) {
      try (var stage = new Stage(rig, shape)) {
        new ShapesBenchmark(rig, shape, stage).run();
      }
    }
  }

  private void run() throws Exception {
    Rig.Cost tools =
        shape.include().startsWith("masks")
            ? null
            : stage.measure(() -> rig.run(stage.dumpAndRestore()), List::of);
    stage.drop(stage.target);
    Rig.Cost copy = stage.measure(() -> rig.run(stage.sync()), stage::differences);
    Rig.Cost verify = stage.measure(() -> rig.run(stage.verify()), List::of);

    // A router has no oplog to replay, so the tool gets that of a replica set with the same
    // changes.
    if (!stage.source.equals(rig.source)) {
      stage.load(rig.source, stage.batches);
      shape.change(stage.source.client);
    }
    BsonTimestamp before = rig.source.newestOplogEntry();
    Path dump = rig.dumpOplogOf(() -> shape.change(rig.source.client));
    Rig.Cost backlog = stage.measure(() -> rig.run(stage.sync()), stage::differences);
    if (stage.reshapes) {
      rig.run(stage.verify());
    }
    stage.reset();

    Rig.Cost ceiling = stage.measure(() -> stage.load(stage.target, stage.stored), List::of);
    Rig.Cost ready = null;
    if (shape.creation().isEmpty() && !stage.reshapes) {
      var changes = new ReadyChanges(stage.batches, rig.source);
      ready =
          stage.measure(
              () -> changes.sendTo(stage.target), () -> stage.differencesIn(stage.target));
    }
    Rig.Cost replay = stage.reshapes ? null : replay(dump);
    boolean missed = ready != null && replay.seconds() < GOAL * backlog.seconds();
    Table.row(
        shape.caption(),
        number(shape.documents(), 0) + " / " + number(shape.changes(), 0),
        number(copy.seconds(), 1),
        Table.share(ceiling, copy),
        Table.percent(copy.targetCpu(), ceiling.targetCpu()),
        Table.ratio(tools, copy),
        number(verify.seconds(), 1),
        number(backlog.seconds(), 1),
        Table.share(ready, backlog)
            + (missed ? "; fenced, " + Table.share(fenced(before), backlog) : ""),
        Table.ratio(replay, backlog));
  }

  /** The limit of a backlog that misses its goal. */
  private Rig.Cost fenced(BsonTimestamp before) throws Exception {
    stage.drop(stage.target);
    stage.load(stage.target, stage.stored);
    var changes = new ReadyChanges(stage.batches, rig.source);
    return stage.measure(
        () -> rig.besideOplog(before, () -> changes.sendFenced(stage.target)),
        () -> stage.differencesIn(stage.target));
  }

  private Rig.Cost replay(Path dump) throws Exception {
    Cluster onto = shape.layout() == Shape.Layout.SHARDED_TARGET ? rig.target : stage.target;
    stage.drop(onto);
    stage.load(onto, stage.stored);
    return rig.measure(
        onto,
        () ->
            rig.run(
                Rig.tool("mongorestore", "--uri", onto.uri(), "--oplogReplay", dump.toString())),
        () -> stage.differencesIn(onto));
  }
}
