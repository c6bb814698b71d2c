package dev.oxbow.faults;

import com.mongodb.client.MongoDatabase;
import dev.oxbow.job.Home;
import dev.oxbow.job.JobFiles;
import dev.oxbow.job.Json;
import dev.oxbow.job.Phase;
import dev.oxbow.job.Status;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Oxbow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.bson.Document;

/** One job's process, which is started again when it ends, as a service manager would. */
final class Subject implements AutoCloseable {
  final Oxbow oxbow = new Oxbow();

  /** The last words of each process that ended by itself. */
  final List<String> endings = new ArrayList<>();

  private final List<String> line;
  final String name;
  private Oxbow.Running running;
  private long drifted;

  Subject(String source, String target, String name, List<String> options) {
    this.name = name;
    line =
        Stream.concat(
                Stream.of(
                    "sync",
                    "--source",
                    source,
                    "--target",
                    target,
                    "--name",
                    name,
                    "--include",
                    name,
                    "--console",
                    "off",
                    "--yes"),
                options.stream())
            .toList();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  void keepRunning() throws Exception {
    if (running != null && !running.process().isAlive()) {
      endings.add(
          "exit "
              + running.process().exitValue()
              + ": "
              + running.output().lines().reduce("", (_, last) -> last));
      running = null;
    }
    running = running == null ? oxbow.start(line) : running;
  }

  void kill() throws IOException {
    var _ = status();
    if (running != null) {
      running.kill();
    }
    running = null;
  }

  Oxbow.Running running() throws Exception {
    keepRunning();
    return running;
  }

  Optional<Status> status() throws IOException {
    JobFiles files = new Home(oxbow.home).job(name);
    Optional<Status> status = files.exists() ? Optional.of(files.status()) : Optional.empty();
    drifted = Math.max(drifted, status.map(Status::drifted).orElse(0L));
    return status;
  }

  /** The most that any of its processes has reported. */
  long drifted() {
    return drifted;
  }

  /** Says whether that came in time. */
  boolean await(Duration patience, Predicate<Status> condition) throws Exception {
    for (long began = System.nanoTime();
        System.nanoTime() - began < patience.toNanos();
        Thread.sleep(100)) {
      keepRunning();
      if (status().filter(condition).isPresent()) {
        return true;
      }
    }
    return false;
  }

  /** Waits for all that the source has, and returns what is wrong with the target then. */
  List<String> conclude(Cluster from, Cluster to, Traffic traffic) throws Exception {
    MongoDatabase target = to.client.getDatabase(name);
    from.awaitPrimary();
    to.awaitPrimary();
    long excess = traffic.restoreCap();
    if (excess > 0) {
      System.out.println("The source's capped collection held " + excess + " documents too many.");
    }
    from.client.getDatabase(name).getCollection("end").insertOne(new Document());
    var since = new AtomicReference<Instant>();
    boolean arrived =
        await(
            Duration.ofMinutes(4),
            status -> {
              since.compareAndSet(
                  null,
                  target.getCollection("end").estimatedDocumentCount() == 0 ? null : Instant.now());
              return since.get() != null
                  && Instant.parse(status.updatedAt()).isAfter(since.get())
                  && status.phase() == Phase.FOLLOWING
                  && status.consistent();
            });
    if (!arrived) {
      Path threads = Files.createTempFile("oxbow-threads", ".txt");
      new ProcessBuilder(
              "jcmd",
              Long.toString(running().process().pid()),
              "Thread.dump_to_file",
              "-overwrite",
              threads.toString())
          .start()
          .waitFor();
      return List.of(
          "it did not catch up, and "
              + threads
              + " has its threads: "
              + status().map(Json::compact).orElse("")
              + "\n"
              + running().output());
    }
    var found = new ArrayList<>(Checker.differences(from.client.getDatabase(name), target));
    found.addAll(traffic.lostIn(target));
    // Drift heals, and would hide a delta that was applied twice.
    found.addAll(drifted == 0 ? List.of() : List.of(drifted + " keys drifted"));
    return List.copyOf(found);
  }

  @Override
  public void close() {
    oxbow.close();
  }
}
