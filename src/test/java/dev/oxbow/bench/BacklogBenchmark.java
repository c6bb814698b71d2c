package dev.oxbow.bench;

import static dev.oxbow.bench.Table.microsEach;
import static dev.oxbow.bench.Table.number;

import java.nio.file.Path;
import java.util.List;
import org.bson.BsonTimestamp;
import org.bson.RawBsonDocument;

/**
 * The same backlog onto the same starting data: first by Oxbow, then by {@code mongorestore
 * --oplogReplay}.
 */
final class BacklogBenchmark {
  static final List<Workload.Mix> MIXES =
      List.of(
          new Workload.Mix("uniform", 30, 55, 5, false),
          new Workload.Mix("hot", 30, 55, 5, true),
          new Workload.Mix("inserts", 100, 0, 0, false),
          new Workload.Mix("updates", 0, 100, 0, false));

  private BacklogBenchmark() {}

  static void run(Rig rig, List<Workload.Mix> mixes, double scale) throws Exception {
    int documents = (int) (30_000 * scale);
    int changes = (int) (20_000 * scale);
    Table.heading(
        "Backlog of " + number(changes, 0) + " changes on " + number(documents, 0) + " documents",
        "Changes",
        "Oxbow, s",
        "mongorestore, s",
        "Ratio",
        "Ceiling, s",
        "The ceiling's ratio",
        "Fenced ceiling, s",
        "Its ratio",
        "Oxbow, of its rate",
        "Target CPU, µs a change: Oxbow / mongorestore",
        "Own CPU, µs a change: Oxbow / mongorestore");
    for (Workload.Mix mix : mixes) {
      var workload = new Workload();
      List<RawBsonDocument> start = Rig.batches(workload.documents(documents));
      Rig.load(rig.source, start, 2);
      rig.run(rig.sync("--until", "caught-up"));
      BsonTimestamp before = rig.source.newestOplogEntry();
      Path dump = rig.dumpOplogOf(() -> workload.apply(rig.source, mix, changes));

      Rig.Cost oxbow = rig.measure(() -> rig.run(rig.sync("--until", "caught-up")));
      rig.run(rig.oxbow("reset", "--yes"));
      Rig.load(rig.target, start, 2);
      var ready = new ReadyChanges(start, rig.source);
      Rig.Cost ceiling = rig.measure(() -> ready.sendTo(rig.target));
      Rig.database(rig.target).drop();
      Rig.load(rig.target, start, 2);
      Rig.Cost fenced =
          rig.measure(() -> rig.besideOplog(before, () -> ready.sendFenced(rig.target)));
      Rig.database(rig.target).drop();
      Rig.load(rig.target, start, 2);
      Rig.Cost restore =
          rig.measure(() ->
              rig.run(
                  Rig.tool(
                      "mongorestore",
                      "--uri",
                      rig.target.uri(),
                      "--oplogReplay",
                      dump.toString())));

      Table.row(
          mix.name(),
          number(oxbow.seconds(), 1),
          number(restore.seconds(), 1),
          Table.ratio(restore, oxbow),
          number(ceiling.seconds(), 1),
          Table.ratio(restore, ceiling),
          number(fenced.seconds(), 1),
          Table.ratio(restore, fenced),
          Table.share(fenced, oxbow),
          microsEach(oxbow.targetCpu(), changes) + " / " + microsEach(restore.targetCpu(), changes),
          microsEach(oxbow.ownCpu(), changes) + " / " + microsEach(restore.ownCpu(), changes));
      Rig.database(rig.source).drop();
      Rig.database(rig.target).drop();
    }
  }
}
