package dev.oxbow.bench;

import static dev.oxbow.bench.Table.number;

import dev.oxbow.job.Home;
import dev.oxbow.testing.Checker;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.LockSupport;
import org.awaitility.Awaitility;
import org.bson.BsonTimestamp;

/**
 * From the start to a target that could be cut over, under steady writes at a share of what the
 * source can take.
 */
final class ReadyBenchmark {
  private static final int BURST = 10;
  private static final int PROBES = 200;

  /** The tools are given up on after this many times Oxbow's time. */
  private static final int PATIENCE = 3;

  private static final Workload.Mix MIX = BacklogBenchmark.MIXES.getFirst();

  private final Rig rig;
  private final Workload workload = new Workload();

  private ReadyBenchmark(Rig rig) {
    this.rig = rig;
  }

  static void run(Rig rig, double scale) throws Exception {
    new ReadyBenchmark(rig).run((int) (30_000 * scale));
    Rig.database(rig.source).drop();
    Rig.database(rig.target).drop();
  }

  private void run(int documents) throws Exception {
    Rig.load(rig.source, Rig.batches(workload.documents(documents)), 2);
    long began = System.nanoTime();
    for (int i = 0; i < 300; i++) {
      workload.apply(rig.source, MIX, BURST);
    }
    double rate = 300 * BURST / secondsSince(began) / 2;
    Table.heading(
        "Ready for cutover, with "
            + number(documents, 0)
            + " documents and "
            + number(rate, 0)
            + " changes a second asked",
        "By",
        "Seconds",
        "Changes a second taken",
        "Then");
    byTools(rate, PATIENCE * byOxbow(rate));
  }

  private double byOxbow(double rate) throws Exception {
    double seconds;
    try (var background = Executors.newVirtualThreadPerTaskExecutor()) {
      long began = System.nanoTime();
      Future<Duration> job;
      try (var writer = new Writer(rate)) {
        job = background.submit(() -> rig.run(rig.sync()));
        var home = new Home(rig.directory);
        Awaitility.await()
            .atMost(Duration.ofMinutes(30))
            .until(() -> !home.jobs().isEmpty() && home.find(null).status().readyForCutover());
        seconds = secondsSince(began);
        String taken = writer.taken();
        List<Long> lags =
            LatencyBenchmark.pass(rig, "probes", 0, PROBES).stream().sorted().toList();
        Table.row(
            "Oxbow, verified",
            number(seconds, 1),
            taken,
            "lag: median %,d ms, p99 %,d ms"
                .formatted(lags.get(PROBES / 2), lags.get(PROBES * 99 / 100 - 1)));
      }
      Awaitility.await()
          .atMost(Duration.ofMinutes(2))
          .pollInterval(Duration.ofSeconds(1))
          .until(() ->
              Checker.differences(Rig.database(rig.source), Rig.database(rig.target)).isEmpty());
      new ProcessBuilder("bash", "-c", rig.oxbow("stop")).start().waitFor();
      job.get();
    }
    rig.run(rig.oxbow("reset", "--yes"));
    return seconds;
  }

  /**
   * Caught up is when a round leaves no more than the five seconds of lag that Oxbow calls ready.
   */
  private void byTools(double rate, double mostSeconds) throws Exception {
    try (var writer = new Writer(rate)) {
      long began = System.nanoTime();
      Path archive = rig.directory.resolve("archive");
      rig.run(Rig.tool("mongodump", "--uri", rig.source.uri(), "--oplog", "--archive=" + archive));
      BsonTimestamp held = rig.source.newestOplogEntry();
      rig.run(
          Rig.tool(
              "mongorestore", "--uri", rig.target.uri(), "--oplogReplay", "--archive=" + archive));
      var behind = new ArrayList<Integer>();
      while (true) {
        BsonTimestamp now = rig.source.newestOplogEntry();
        behind.add(now.getTime() - held.getTime());
        if (behind.getLast() <= 5 || secondsSince(began) > mostSeconds) {
          break;
        }
        rig.run(
            Rig.tool(
                "mongorestore",
                "--uri",
                rig.target.uri(),
                "--oplogReplay",
                rig.dumpOplog(held, now).toString()));
        held = now;
      }
      Table.row(
          "The tools, not verified",
          (behind.getLast() <= 5 ? "" : "not after ") + number(secondsSince(began), 1),
          writer.taken(),
          "seconds behind after each round: " + behind);
    }
  }

  private static double secondsSince(long nanos) {
    return (System.nanoTime() - nanos) / 1e9;
  }

  private final class Writer implements AutoCloseable {
    private final long began = System.nanoTime();
    private final AtomicLong made = new AtomicLong();
    private final AtomicBoolean going = new AtomicBoolean(true);
    private final CompletableFuture<Void> done;

    Writer(double rate) {
      done =
          CompletableFuture.runAsync(
              () -> {
                while (going.get()) {
                  // All that is due, so that busy cores do not lighten the load.
                  int due =
                      Math.clamp((long) (rate * secondsSince(began)) - made.get(), BURST, 1000);
                  workload.apply(rig.source, MIX, due);
                  LockSupport.parkNanos(
                      (long) ((made.addAndGet(due) / rate - secondsSince(began)) * 1e9));
                }
              },
              Thread.ofPlatform().daemon()::start);
    }

    String taken() {
      return number(made.get() / secondsSince(began), 0);
    }

    @Override
    public void close() {
      going.set(false);
      done.join();
    }
  }
}
