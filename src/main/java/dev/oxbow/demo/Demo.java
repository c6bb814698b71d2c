package dev.oxbow.demo;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.oxbow.flow.Crew;
import dev.oxbow.job.Home;
import dev.oxbow.job.Phase;
import dev.oxbow.job.Reporter;
import dev.oxbow.job.Status;
import dev.oxbow.job.Sync;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.job.Until;
import dev.oxbow.local.LocalReplicaSet;
import dev.oxbow.local.Program;
import dev.oxbow.local.Programs;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Side;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.Stream;

/**
 * Migrates a busy shop between two replica sets that it starts, compares them, and leaves nothing
 * behind.
 */
public final class Demo implements AutoCloseable {
  private static final List<String> SMALL =
      List.of("--wiredTigerCacheSizeGB", "0.5", "--oplogSize", "200");
  private static final Duration FOLLOW_FOR = Duration.ofSeconds(4);
  private static final Duration BETWEEN_TRADES = Duration.ofMillis(5);

  private final Reporter reporter;
  private final Path directory;
  private final List<LocalReplicaSet> sets = new CopyOnWriteArrayList<>();
  private volatile boolean trading = true;

  public Demo(Reporter reporter) throws IOException {
    this.reporter = reporter;
    this.directory = Files.createTempDirectory("oxbow-demo");
  }

  /** Says whether the two sides ended equal. */
  public boolean run() throws IOException, InterruptedException {
    reporter.notice(
        "Starting two MongoDB replica sets. The first run downloads mongod if none is on the"
            + " PATH.");
    Program mongod = Programs.mongod();
    sets.add(LocalReplicaSet.launch(mongod, directory, "old", 1, SMALL));
    sets.add(LocalReplicaSet.launch(mongod, directory, "new", 1, SMALL));
    for (LocalReplicaSet set : sets) {
      set.initiate();
    }
    if (mongod.emulated()) {
      reporter.notice(
          "They run under emulation on this processor, several times slower than native ones.");
    }
    try (MongoClient source = MongoClients.create(sets.getFirst().uri());
        MongoClient target = MongoClients.create(sets.getLast().uri())) {
      reporter.notice(
          String.format(
              Locale.ROOT,
              "Loading %,d customers and %,d orders. The shop stays open.",
              Shop.CUSTOMERS,
              Shop.ORDERS));
      var shop = new Shop(source);
      shop.load();
      migrateWhileTrading(shop);
      reporter.notice(
          String.format(
              Locale.ROOT,
              "The shop closes after %,d writes during the migration. Applying the last ones.",
              shop.writes()));
      var _ = sync(new Until.CaughtUp(), reporter).run();

      Comparison comparison =
          Comparison.of(source.getDatabase(Shop.DATABASE), target.getDatabase(Shop.DATABASE));
      comparison.lines().forEach(reporter::notice);
      reporter.notice(
          comparison.equal() ? "Source and target are equal." : "Source and target DIFFER.");
      return comparison.equal();
    }
  }

  private void migrateWhileTrading(Shop shop) throws IOException, InterruptedException {
    try (var staff = new Crew()) {
      staff.start(() -> {
        while (trading) {
          shop.trade();
          Thread.sleep(BETWEEN_TRADES);
        }
      });
      var watcher = new StopAfterFollowing();
      var _ = watcher.sync.run();
      trading = false;
      staff.await();
    }
  }

  private Sync sync(Until until, Reporter watcher) {
    var request =
        SyncRequest.usual(
            Endpoint.parse(Side.SOURCE, sets.getFirst().uri()),
            Endpoint.parse(Side.TARGET, sets.getLast().uri()),
            "demo",
            until);
    return new Sync(request, new Home(directory), watcher, lines -> lines.forEach(watcher::notice));
  }

  private final class StopAfterFollowing implements Reporter {
    final Sync sync = sync(new Until.Stopped(), this);
    long notFollowingAtNanos = System.nanoTime();

    @Override
    public void notice(String text) {
      reporter.notice(text);
    }

    @Override
    public void show(Status status) {
      reporter.show(status);
      if (status.phase() != Phase.FOLLOWING) {
        notFollowingAtNanos = System.nanoTime();
      } else if (System.nanoTime() - notFollowingAtNanos > FOLLOW_FOR.toNanos()) {
        var _ = sync.stop();
      }
    }
  }

  /** May be called twice, and from a shutdown hook. */
  @Override
  public synchronized void close() {
    sets.forEach(LocalReplicaSet::close);
    try (Stream<Path> files = Files.exists(directory) ? Files.walk(directory) : Stream.empty()) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }
}
