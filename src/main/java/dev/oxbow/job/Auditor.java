package dev.oxbow.job;

import dev.oxbow.failure.Refusal;
import dev.oxbow.failure.Setback;
import dev.oxbow.verify.Repair;
import dev.oxbow.verify.Verdict;
import dev.oxbow.verify.Verifier;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Verifies a running job: once in full, and from then on what has changed. Its failures do not stop
 * the job.
 */
final class Auditor {
  private static final Duration LOOK_EVERY = Duration.ofMillis(250);
  private static final Duration SHORTEST_REST = Duration.ofSeconds(5);
  private static final Duration LONGEST_REST = Duration.ofMinutes(1);

  /** A document that changes too fast is left to the next pass. */
  private static final Duration BRIEF = Duration.ofSeconds(2);

  private final Run.Setting setting;
  private final Watch watch;
  private final ReentrantLock turn = new ReentrantLock(true);
  private @Nullable Verifier verifier;
  private volatile String activity = "not begun";
  private volatile @Nullable Verdict latest;

  Auditor(Run.Setting setting, Watch watch) {
    this.setting = setting;
    this.watch = watch;
  }

  Optional<Verdict> latest() {
    return Optional.ofNullable(latest);
  }

  /** Why the target does not count as verified, if it does not. */
  Optional<String> doubt() {
    Verdict verdict = latest;
    if (verdict == null) {
      return Optional.of("the first verification (" + activity + ")");
    }
    return verdict.allowsCutover()
        ? Optional.empty()
        : Optional.of(
            verdict.blocking() == 0
                ? "a verification: " + verdict.unchecked().getFirst()
                : "`oxbow verify --repair`: the target differs from the source in "
                    + verdict.blocking()
                    + (verdict.blocking() == 1 ? " place" : " places"));
  }

  /** Runs until interrupted. */
  void follow() throws InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      Duration rest = LOOK_EVERY;
      if (watch.backlog().isEmpty() && turn.tryLock()) {
        long began = System.nanoTime();
        try {
          var _ =
              recheck(line -> {
                if (watch.isPaused()) {
                  throw new Setback("the job is paused");
                }
              });
        } catch (IOException | RuntimeException failed) {
          latest = null;
          activity = "to be tried again: " + failed.getMessage();
        } finally {
          turn.unlock();
        }
        rest =
            Duration.ofNanos(
                Math.clamp(
                    System.nanoTime() - began, SHORTEST_REST.toNanos(), LONGEST_REST.toNanos()));
      }
      Thread.sleep(rest);
    }
  }

  /** Keeps other passes away until the result is closed. */
  Turn takeTurn(Consumer<String> progress) throws InterruptedException {
    while (!turn.tryLock(LOOK_EVERY.toMillis(), TimeUnit.MILLISECONDS)) {
      progress.accept(activity);
    }
    return turn::unlock;
  }

  /** The right to run passes. */
  interface Turn extends AutoCloseable {
    @Override
    void close();
  }

  /** For whoever has the turn: looks at what has changed since the last pass. */
  Verdict recheck(Consumer<String> progress) throws IOException, InterruptedException {
    return noted(verifier().verify(new Verifier.Pass(false, false, BRIEF, shown(progress))));
  }

  /** For whoever has the turn, after the job has begun to take writes on both sides. */
  void lookAfresh() {
    verifier = null;
  }

  Verdict verify(boolean full, @Nullable Repair repair, Consumer<String> progress)
      throws IOException, InterruptedException {
    for (var work = watch.unfinished(); work.isPresent(); work = watch.unfinished()) {
      if (watch.isPaused()) {
        throw new Refusal(
            "The job is paused before the end of its copy. Run `oxbow resume` first.");
      }
      progress.accept("waiting on " + work.get());
      Thread.sleep(LOOK_EVERY);
    }
    if (repair != null && watch.isPaused()) {
      throw new Refusal(
          "The job is paused, and it is the job that writes a repair. Run `oxbow resume` first.");
    }
    try (var _ = takeTurn(progress)) {

      return noted(Verification.run(verifier(), full, repair, shown(progress), setting.ends()));
    }
  }

  private Consumer<String> shown(Consumer<String> progress) {
    return line -> {
      activity = line;
      progress.accept(line);
    };
  }

  private Verdict noted(Verdict verdict) throws IOException {
    setting.files().save(verdict);
    if (verdict.blocking() > 0 && latest().filter(earlier -> earlier.blocking() > 0).isEmpty()) {
      setting
          .warnings()
          .accept(
              "At "
                  + verdict.finishedAt()
                  + " the target differed from the source. Someone else may write to it. `oxbow"
                  + " verify` shows where.");
    }
    latest = verdict;
    return verdict;
  }

  private Verifier verifier() {
    if (verifier == null) {
      verifier =
          Verification.forJob(
              setting.request(),
              setting.ends(),
              setting.feed(),
              setting.throttle(),
              setting.accounts(),
              setting.files());
    }
    return verifier;
  }
}
