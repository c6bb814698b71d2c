package dev.oxbow.bench;

import com.mongodb.MongoException;
import dev.oxbow.testing.Cluster;
import java.nio.file.Files;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.locks.LockSupport;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.Document;
import org.bson.RawBsonDocument;

/** A full verification beside plain scans of both sides, and a cutover's hold at two sizes. */
final class VerifyBenchmark {
  private static final int ROUNDS = Integer.getInteger("rounds", 3);
  private static final Pattern HELD = Pattern.compile("held for ([\\d.]+) s");

  private VerifyBenchmark() {}

  static void verify(Rig rig, double scale) throws Exception {
    int documents = (int) (600_000 * scale);
    load(rig, documents);
    var ways = new LinkedHashMap<String, Callable<Duration>>();
    ways.put(
        "Both sides scanned at once, as stored", () -> scanBoth(rig, "{$natural: 1}", documents));
    ways.put("The same in `_id` order", () -> scanBoth(rig, "{_id: 1}", documents));
    ways.put(
        "`oxbow verify`",
        () ->
            rig.run(
                rig.oxbow("verify", "--source", rig.source.uri(), "--target", rig.target.uri())));
    var costs = new LinkedHashMap<String, List<Rig.Cost>>();
    for (int round = 0; round < ROUNDS; round++) {
      for (var way : ways.entrySet()) {
        costs
            .computeIfAbsent(way.getKey(), _ -> new ArrayList<>())
            .add(rig.measure(way.getValue(), List::of));
      }
    }
    double scan = Table.median(costs.firstEntry().getValue()).seconds();
    Table.heading(
        "Verification of " + Table.number(documents, 0) + " documents",
        "By",
        "Median, s",
        "Rounds, s",
        "Of the first scan's rate",
        "Target CPU, µs a document");
    costs.forEach((way, rounds) ->
        Table.row(
            way,
            Table.number(Table.median(rounds).seconds(), 1),
            rounds.stream()
                .map(cost -> Table.number(cost.seconds(), 1))
                .collect(Collectors.joining(", ")),
            Table.number(100 * scan / Table.median(rounds).seconds(), 0) + "%",
            Table.microsEach(Table.median(rounds).targetCpu(), documents)));
    Rig.database(rig.source).drop();
    Rig.database(rig.target).drop();
  }

  private static void load(Rig rig, int documents) throws Exception {
    var workload = new Workload();
    for (int left = documents; left > 0; left -= 50_000) {
      List<RawBsonDocument> batches = Rig.batches(workload.documents(Math.min(left, 50_000)));
      Rig.runAll(rig.source, batches, 2);
      Rig.runAll(rig.target, batches, 2);
    }
  }

  private static Duration scanBoth(Rig rig, String order, int documents) throws Exception {
    try (var pool = Executors.newVirtualThreadPerTaskExecutor()) {
      List<Callable<Integer>> scans =
          Stream.of(rig.source, rig.target)
              .<Callable<Integer>>map(side ->
                  () -> {
                    var count = new AtomicInteger();
                    Rig.database(side)
                        .getCollection(Rig.COLLECTION, RawBsonDocument.class)
                        .find()
                        .hint(BsonDocument.parse(order))
                        .forEach(_ -> count.incrementAndGet());
                    return count.get();
                  })
              .toList();
      for (Future<Integer> scan : pool.invokeAll(scans)) {
        if (scan.get() != documents) {
          throw new IllegalStateException("a scan read " + scan.get() + " documents");
        }
      }
    }
    return Duration.ZERO;
  }

  static void cutover(Rig rig, double scale) throws Exception {
    Table.heading(
        "Cutover under a steady writer",
        "Documents",
        "Held, by Oxbow's clock, s",
        "From the last write that the source took to the end of the command, s");
    for (int documents : List.of((int) (20_000 * scale), (int) (200_000 * scale))) {
      Rig.runAll(rig.source, Rig.batches(new Workload().documents(documents)), 2);
      var log = rig.directory.resolve("sync.log");
      Process job =
          new ProcessBuilder("bash", "-c", "exec env " + rig.sync())
              .redirectErrorStream(true)
              .redirectOutput(log.toFile())
              .start();
      var held = new ArrayList<String>();
      var seen = new ArrayList<String>();
      try {
        for (int round = 0; round < ROUNDS; round++) {
          var writer = new Writer(round % 2 == 0 ? rig.source : rig.target);
          Thread thread = Thread.ofPlatform().start(writer);
          do {
            Thread.sleep(3000);
          } while (!isReady(rig, job));
          rig.run(rig.oxbow("cutover", "--reverse"));
          long ended = System.nanoTime();
          thread.join();
          Matcher figure = HELD.matcher(rig.output());
          held.add(figure.find() ? figure.group(1) : "not fenced");
          seen.add(Table.number((ended - writer.lastNanos) / 1e9, 2));
        }
        do {
          Thread.sleep(3000);
        } while (!isReady(rig, job));
        rig.measure(() -> rig.run(rig.oxbow("stop")));
        rig.run(rig.oxbow("remove"));
      } finally {
        job.destroyForcibly();
      }
      Table.row(Table.number(documents, 0), String.join(", ", held), String.join(", ", seen));
      Rig.database(rig.source).drop();
      Rig.database(rig.target).drop();
    }
  }

  private static boolean isReady(Rig rig, Process job) throws Exception {
    if (!job.isAlive()) {
      throw new IllegalStateException(Files.readString(rig.directory.resolve("sync.log")));
    }
    rig.run(rig.oxbow("status", "--json"));
    return rig.output().contains("\"readyForCutover\" : true");
  }

  /** Inserts a document every 20 ms, until the fence refuses it. */
  private static final class Writer implements Runnable {
    private static final int WRITES_BLOCKED = 371;

    final Cluster side;
    volatile long lastNanos;

    Writer(Cluster side) {
      this.side = side;
    }

    @Override
    public void run() {
      try {
        while (!Thread.currentThread().isInterrupted()) {
          Rig.database(side).getCollection(Rig.COLLECTION).insertOne(new Document());
          lastNanos = System.nanoTime();
          LockSupport.parkNanos(20_000_000);
        }
      } catch (MongoException refused) {
        if (refused.getCode() != WRITES_BLOCKED) {
          throw refused;
        }
      }
    }
  }
}
