package dev.oxbow.bench;

import static dev.oxbow.bench.Table.number;

import dev.oxbow.testing.Cluster;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.stream.Stream;

/**
 * Each {@link Shape} is copied onto a target that has half of the cores to itself, as it would on a
 * machine of its own. So the source's reads and Oxbow's work take nothing from it.
 */
record ApartBenchmark(Rig rig, Stage stage) {
  private static final int CORES = Runtime.getRuntime().availableProcessors();
  private static final int TARGET_CORES = CORES / 2;

  static void run(Rig rig, List<Shape> shapes) throws Exception {
    Table.heading(
        "Copies onto a target with " + TARGET_CORES + " of " + CORES + " cores to itself",
        "Shape",
        "Documents",
        "Ceiling, s",
        "Oxbow, s",
        "Of the ceiling",
        "Target CPU, of the ceiling's",
        "Target busy");
    for (Shape shape : shapes) {
      try (var stage = new Stage(rig, shape)) {
        new ApartBenchmark(rig, stage).run(shape);
      }
    }
  }

  private void run(Shape shape) throws Exception {
    Rig.Cost copy = apart(() -> rig.run(stage.sync()), stage::differences);
    stage.reset();
    Rig.Cost ceiling = apart(() -> stage.load(stage.target, stage.stored), List::of);
    Table.row(
        shape.caption(),
        number(shape.documents(), 0),
        number(ceiling.seconds(), 1),
        number(copy.seconds(), 1),
        Table.share(ceiling, copy),
        Table.percent(copy.targetCpu(), ceiling.targetCpu()),
        Table.percent(copy.targetCpu(), copy.elapsed().multipliedBy(TARGET_CORES)));
  }

  private Rig.Cost apart(Callable<Duration> work, Callable<List<String>> check) throws Exception {
    pin(all(), TARGET_CORES, CORES);
    pin(stage.target.processes(), 0, TARGET_CORES);
    try {
      return stage.measure(work, check);
    } finally {
      pin(all(), 0, CORES);
    }
  }

  private Stream<ProcessHandle> all() {
    return Stream.concat(
        Stream.of(ProcessHandle.current()),
        Stream.of(rig.source, rig.target, stage.source, stage.target).flatMap(Cluster::processes));
  }

  /** A second attempt is for a thread that has ended since it was listed. */
  private void pin(Stream<ProcessHandle> processes, int from, int below) throws Exception {
    for (ProcessHandle process : processes.toList()) {
      String line = "taskset -acp %d-%d %d".formatted(from, below - 1, process.pid());
      rig.run(line + " || " + line);
    }
  }
}
