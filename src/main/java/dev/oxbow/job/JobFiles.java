package dev.oxbow.job;

import dev.oxbow.connections.PrivateFiles;
import dev.oxbow.failure.Refusal;
import dev.oxbow.ledger.Lease;
import dev.oxbow.time.Durations;
import dev.oxbow.trail.Segments;
import dev.oxbow.verify.Verdict;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.nio.file.DirectoryNotEmptyException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** One job's directory. Other processes see and steer the running one through the files in it. */
public record JobFiles(String name, Path directory) {
  private static final Duration SILENT_TOO_LONG = Duration.ofSeconds(5);
  private static final int LOCK_ATTEMPTS = 10;
  private static final String WHEREABOUTS = "connect.json";

  /** What the operator wants of the running process. */
  public enum Wish {
    RUN,
    PAUSE,
    STOP
  }

  public boolean exists() {
    return Files.exists(directory.resolve("job.json"));
  }

  /** Refuses a job that is one end of a tunnel, with what to do instead. */
  public JobFiles direct(String instead) {
    if (saved().sends() || saved().receives()) {
      throw new Refusal("The job " + name + " reaches only one deployment. " + instead);
    }
    return this;
  }

  public SavedJob saved() {
    return Json.read(directory.resolve("job.json"), SavedJob.class, SavedJob.FORMAT);
  }

  Optional<SavedJob> savedIfAny() {
    return exists() ? Optional.of(saved()) : Optional.empty();
  }

  void save(SavedJob job) throws IOException {
    replace("job.json", Json.pretty(job), StandardOpenOption.DSYNC);
  }

  void publish(Status status) throws IOException {
    replace("status.json", Json.compact(status), StandardOpenOption.WRITE);
  }

  /**
   * The last status that the process published, corrected for what has become of the process since.
   */
  public Status status() throws IOException {
    Status published = published();
    return Files.exists(directory.resolve("cutover.json"))
        ? switchover().shownIn(published, saved())
        : published;
  }

  /** Present while the job is Kafka Connect's to run. */
  public Optional<Whereabouts> whereabouts() {
    return stored(WHEREABOUTS, Whereabouts.class, Whereabouts.FORMAT);
  }

  void save(Whereabouts where) throws IOException {
    replace(WHEREABOUTS, Json.pretty(where), StandardOpenOption.DSYNC);
  }

  public void forgetWhereabouts() throws IOException {
    Files.deleteIfExists(directory.resolve(WHEREABOUTS));
  }

  Switchover switchover() {
    return stored("cutover.json", Switchover.class, Switchover.FORMAT).orElse(Switchover.NONE);
  }

  void change(UnaryOperator<Switchover> change) throws IOException {
    replace("cutover.json", Json.pretty(change.apply(switchover())), StandardOpenOption.DSYNC);
  }

  <T> Optional<T> stored(String name, Class<T> type, int format) {
    return Optional.of(directory.resolve(name))
        .filter(Files::exists)
        .map(file -> Json.read(file, type, format));
  }

  /** The latest verification's findings. */
  public Optional<Verdict> verdict() {
    return stored("verdict.json", Answer.class, Answer.FORMAT).map(Answer::verdict);
  }

  void save(Verdict verdict) throws IOException {
    replace("verdict.json", Json.compact(Answer.of(verdict)), StandardOpenOption.DSYNC);
  }

  public Chronicle chronicle() {
    return stored("chronicle.json", Chronicle.class, Chronicle.FORMAT).orElse(Chronicle.EMPTY);
  }

  void save(Chronicle chronicle) throws IOException {
    replace("chronicle.json", Json.compact(chronicle), StandardOpenOption.DSYNC);
  }

  /** What the job's own trail adds up to, if it writes one. */
  public Path outline() {
    return directory.resolve("outline");
  }

  Path notebook() {
    return directory.resolve("verification");
  }

  Status lastPublished() throws IOException {
    Path file = directory.resolve("status.json");
    return Files.exists(file) && Files.size(file) > 0
        ? Json.read(file, Status.class, Status.FORMAT)
        : Status.checking(name, Instant.now().toString());
  }

  private Status published() throws IOException {
    boolean alive = isRunning();
    Status last = lastPublished();
    if (whereabouts().isPresent()) {
      return last.unwatched(
          last.phase(),
          last.running(),
          false,
          "`oxbow status` to ask Kafka Connect, which runs the job");
    }
    if (last.running() && !alive) {
      return last.unwatched(
          Phase.FAILED,
          false,
          false,
          "the operator: its process was killed. Run the same command to resume.");
    }
    Duration silence = Duration.between(Instant.parse(last.updatedAt()), Instant.now());
    return last.running() && silence.compareTo(SILENT_TOO_LONG) > 0
        ? last.unwatched(
            last.phase(),
            true,
            false,
            "its process, which has not reported for " + Durations.text(silence))
        : last;
  }

  public void wish(Wish wish) throws IOException {
    replace("wish", wish.name(), StandardOpenOption.WRITE);
  }

  boolean isAskedToStop() {
    return wishes(Wish.STOP);
  }

  boolean wishes(Wish wanted) {
    try {
      return wish() == wanted;
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }

  Wish wish() throws IOException {
    try {
      return Wish.valueOf(Files.readString(directory.resolve("wish")));
    } catch (NoSuchFileException _) {
      return Wish.RUN;
    }
  }

  public boolean isRunning() throws IOException {
    return Locks.isLocked(directory.resolve("lock"));
  }

  /** Creates the directory and locks it. */
  Locks.Held lock() throws IOException, InterruptedException {
    PrivateFiles.createDirectories(directory);
    // `status` takes the lock for an instant to see whether it is free.
    for (int attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
      Optional<Locks.Held> held =
          Locks.tryLock(directory.resolve("lock"), directory.resolve("lock"));
      if (held.isPresent()) {
        return held.get();
      }
      Thread.sleep(20);
    }
    throw alreadyRunning();
  }

  Refusal alreadyRunning() {
    return new Refusal(
        "The job "
            + name
            + " is already running in another process. Watch it with `oxbow status "
            + name
            + "`, or end it first with `oxbow stop "
            + name
            + "`.");
  }

  /** This process as a lease holder. It must have the lock. */
  Lease.Holder holder() throws IOException {
    String host;
    try {
      host = InetAddress.getLocalHost().getHostName();
    } catch (UnknownHostException unresolved) {
      host = String.valueOf(unresolved.getMessage()).replaceFirst(":.*", "");
    }
    Path lock = directory.resolve("lock");
    return new Lease.Holder(
        host + ":" + lock.toRealPath() + ":" + Files.getLastModifiedTime(lock),
        "process " + ProcessHandle.current().pid() + " on " + host);
  }

  void delete() throws IOException {
    Path trail =
        savedIfAny()
            .map(job -> job.conduct().trail())
            .orElse(TrailOptions.USUAL)
            .directoryFor(this);
    for (Path place : List.of(trail, TrailOptions.USUAL.directoryFor(this))) {
      Segments.ofTrail(place).deleteAll();
      try {
        Files.deleteIfExists(place);
      } catch (DirectoryNotEmptyException _) {
        // What else is there is not the job's.
      }
    }
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.toList()) {
        Files.deleteIfExists(file);
      }
    }
    Files.deleteIfExists(directory);
  }

  /** Readers see the old text or the new, never a part. */
  void replace(String file, String text, StandardOpenOption option) throws IOException {
    Path next =
        directory.resolve(
            file + "." + ProcessHandle.current().pid() + "." + Thread.currentThread().threadId());
    Files.writeString(
        next, text, StandardOpenOption.CREATE, StandardOpenOption.TRUNCATE_EXISTING, option);
    Files.move(next, directory.resolve(file), StandardCopyOption.ATOMIC_MOVE);
  }
}
