package dev.oxbow.job;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.job.JobFiles.Wish;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.ServerError;
import java.io.IOException;
import java.time.Duration;
import java.util.function.BooleanSupplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an admitted job going: it starts runs, retries after setbacks, obeys the operator and
 * publishes the status.
 */
final class Supervisor {
  private static final Duration TICK = Duration.ofMillis(20);
  private static final Duration PUBLISH_EVERY = Duration.ofMillis(400);
  private static final Duration FINISH_COMMIT_WITHIN = Duration.ofSeconds(15);
  private static final Duration FIRST_BACKOFF = Duration.ofMillis(250);
  private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(10);
  private static final Duration HEALTHY_AFTER = Duration.ofSeconds(10);

  private final Run.Setting setting;
  private final JobFiles files;
  private final Reporter reporter;
  private final BooleanSupplier interrupted;
  private final Watch watch;
  private final @Nullable CheckpointMirror mirror;
  private final Crew keepers = new Crew();
  private final long startedNanos = System.nanoTime();
  private long publishedNanos = startedNanos - PUBLISH_EVERY.toNanos();
  private Wish wish = Wish.RUN;
  private Duration backoff = FIRST_BACKOFF;
  private @Nullable String setback;
  private boolean paused;

  /**
   * @param interrupted whether the process has been asked to end, as by Ctrl-C
   */
  Supervisor(Run.Setting setting, JobFiles files, Reporter reporter, BooleanSupplier interrupted) {
    this.setting = setting;
    this.files = files;
    this.reporter = reporter;
    this.interrupted = interrupted;
    this.watch = new Watch(setting);
    Endpoint elsewhere = setting.request().mirror();
    this.mirror =
        elsewhere == null
            ? null
            : new CheckpointMirror(elsewhere, setting.ends().name(), setting.warnings());
  }

  /** Returns the last status, whose phase is {@code done} or {@code paused}. */
  Status supervise() throws IOException, InterruptedException {
    try (mirror;
        keepers) {
      keepers.start(setting.lease()::keep);
      keepers.start(watch::measure);
      keepers.start(() -> setting.throttle().watch(setting.warnings()));
      if (mirror != null) {
        keepers.start(() -> mirror.follow(watch::applier));
      }
      boolean done = false;
      for (boolean first = true; !done && wish != Wish.STOP; first = false) {
        done = attempt(!first);
        paused = true;
        while (!done && wish == Wish.PAUSE) {
          idle();
        }
        paused = false;
      }
      if (mirror != null) {
        watch.applier().ifPresent(mirror::write);
      }
      Status last = watch.status(false, null);
      boolean timeServed =
          isTimeUp() && last.phase() == Phase.FOLLOWING && !setting.request().hasGoal();
      return done || timeServed
          ? finish(Phase.DONE, null)
          : finish(
              Phase.PAUSED,
              "the operator: it was stopped. Run the same command, or `oxbow resume`.");
    } catch (ServerError failed) {
      finish(Phase.FAILED, "the operator: " + failed.withNextStep());
      throw new Halt(failed.withNextStep());
    } catch (RuntimeException | Error failed) {
      finish(Phase.FAILED, "the operator: " + failed.getMessage());
      throw failed;
    }
  }

  /** One run, and the pause after its setback. Says whether it reached the goal. */
  private boolean attempt(boolean again) throws IOException, InterruptedException {

    try (var run = new Run(setting, again)) {
      return attend(run);
    } catch (Setback lost) {
      if (lost.isRoutine()) {
        return false;
      }
      setback = lost.getMessage();
    } catch (ServerError failed) {
      // The next run checks the target's collections, and can say which one is not what it was.
      if (!failed.isPassing() && !failed.isWrongCollection()) {
        throw failed;
      }
      setback = failed.getMessage();
    }

    reporter.notice("Retrying in " + backoff.toMillis() / 1000.0 + " s: " + setback);
    for (long since = System.nanoTime(); wish == Wish.RUN && !elapsed(since, backoff); ) {
      idle();
    }
    Duration doubled = backoff.multipliedBy(2);
    backoff = doubled.compareTo(LONGEST_BACKOFF) < 0 ? doubled : LONGEST_BACKOFF;
    return false;
  }

  private boolean attend(Run run) throws IOException, InterruptedException {
    long underWaySince = 0;
    long endingSince = 0;
    while (!run.await(TICK)) {
      if (underWaySince == 0 && run.applier().isPresent()) {
        underWaySince = System.nanoTime();
        run.applier().ifPresent(watch::follow);
        setback = null;
      } else if (underWaySince != 0 && elapsed(underWaySince, HEALTHY_AFTER)) {
        backoff = FIRST_BACKOFF;
      }
      tick();
      if (wish != Wish.RUN && endingSince == 0) {
        endingSince = System.nanoTime();
        run.end();
      }
      if (endingSince != 0 && (underWaySince == 0 || elapsed(endingSince, FINISH_COMMIT_WITHIN))) {
        return false;
      }
    }
    run.applier().ifPresent(watch::follow);
    return run.hasReachedGoal();
  }

  private void idle() throws IOException, InterruptedException {
    Thread.sleep(TICK);
    tick();
  }

  private void tick() throws IOException, InterruptedException {
    var _ = keepers.await(Duration.ZERO);
    if (interrupted.getAsBoolean() || isTimeUp()) {
      wish = Wish.STOP;
    }
    if (elapsed(publishedNanos, PUBLISH_EVERY)) {
      publishedNanos = System.nanoTime();
      wish = wish == Wish.STOP ? wish : files.wish();
      String hold =
          paused
              ? "the operator: `oxbow resume`, before the source's oplog runs out"
              : setback == null ? null : "a retry: " + setback;
      Status status = watch.status(paused, hold);
      files.publish(status);
      setting.warnings().tell(reporter);
      reporter.show(status);
    }
  }

  private Status finish(Phase phase, @Nullable String why) throws IOException {
    Status last = watch.status(false, null);
    Status ended = last.unwatched(phase, false, last.consistent() && phase != Phase.FAILED, why);
    files.publish(ended);
    setting.warnings().tell(reporter);
    return ended;
  }

  private boolean isTimeUp() {
    return setting.request().until() instanceof Until.Elapsed(Duration allowed)
        && elapsed(startedNanos, allowed);
  }

  private static boolean elapsed(long sinceNanos, Duration duration) {
    return Duration.ofNanos(System.nanoTime() - sinceNanos).compareTo(duration) >= 0;
  }
}
