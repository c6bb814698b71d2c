package dev.oxbow.job;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.job.JobFiles.Wish;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Side;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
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
  private static final Duration DRAIN_WITHIN = Duration.ofSeconds(15);
  private static final Duration FIRST_BACKOFF = Duration.ofMillis(250);
  private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(10);
  private static final Duration HEALTHY_AFTER = Duration.ofSeconds(10);

  private final Run.Setting setting;
  private final JobFiles files;
  private final Gate gate = new Gate();
  private final Auditor auditor;
  private final Cutover cutover;
  private final Desk desk;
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

  /**
   * @param interrupted whether the process has been asked to end, as by Ctrl-C
   */
  Supervisor(Run.Setting setting, Reporter reporter, BooleanSupplier interrupted) {
    this.setting = setting;
    this.files = setting.files();
    this.reporter = reporter;
    this.interrupted = interrupted;
    this.watch = new Watch(setting);
    auditor = new Auditor(setting, watch);
    cutover = new Cutover(setting, watch, auditor, gate);
    desk = new Desk(auditor, cutover, gate);
    Endpoint elsewhere = setting.request().mirror();
    this.mirror =
        elsewhere == null
            ? null
            : new CheckpointMirror(elsewhere, setting.ends().name(), setting.warnings());
  }

  Desk desk() {
    return desk;
  }

  /** The request that the job goes on with, if its cutover was asked to turn it around. */
  Optional<SyncRequest> wayBack() {
    return cutover.wayBack();
  }

  /** Returns the last status, whose phase is {@code done} or {@code paused}. */
  Status supervise() throws IOException, InterruptedException {
    try (mirror;
        keepers) {
      keepers.start(setting.lease()::keep);
      keepers.start(watch::measure);
      keepers.start(() -> setting.throttle().watch(setting.warnings()));
      if (mirror != null) {
        keepers.start(() -> mirror.follow(watch::checkpoint));
      }
      keepers.start(() -> new Mailbox(files).serve(desk, keepers));
      if (!setting.request().hasGoal() && setting.request().conduct().delay().isZero()) {
        keepers.start(auditor::follow);
      }
      boolean done = false;
      for (boolean first = true; !done && wish != Wish.STOP; first = false) {
        done = attempt(!first);
        while (!done && (gate.holds() || (wish == Wish.PAUSE && !gate.isEnded()))) {
          watch.setHold(wish == Wish.PAUSE, setback);
          idle();
        }
        done |= gate.isEnded();
        watch.setHold(false, setback);
      }
      if (mirror != null) {
        watch.checkpoint().ifPresent(mirror::write);
      }
      Status last = status();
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

    try {
      boolean twoWay = setting.twoWay().get();
      boolean reached;
      try (Work work = twoWay ? new TwoWayRun(setting) : new Run(setting, again)) {
        reached = attend(work);
      }
      if (reached && !twoWay && setting.request().conduct().twoWay()) {
        TwoWayRun.begin(setting);
        return false;
      }
      return reached;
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

    watch.setHold(false, setback);
    reporter.notice("Retrying in " + backoff.toMillis() / 1000.0 + " s: " + setback);
    for (long since = System.nanoTime(); wish == Wish.RUN && !elapsed(since, backoff); ) {
      idle();
    }
    Duration doubled = backoff.multipliedBy(2);
    backoff = doubled.compareTo(LONGEST_BACKOFF) < 0 ? doubled : LONGEST_BACKOFF;
    return false;
  }

  private boolean attend(Work work) throws IOException, InterruptedException {
    long underWaySince = 0;
    long endingSince = 0;
    while (!await(work)) {
      if (underWaySince == 0 && work.showIn(watch)) {
        underWaySince = System.nanoTime();
        setback = null;
        watch.setHold(false, null);
      } else if (underWaySince != 0 && elapsed(underWaySince, HEALTHY_AFTER)) {
        backoff = FIRST_BACKOFF;
      }
      tick();
      if ((wish != Wish.RUN || !gate.isOpen()) && endingSince == 0) {
        endingSince = System.nanoTime();
        work.end();
      }
      if (endingSince != 0 && (underWaySince == 0 || elapsed(endingSince, FINISH_COMMIT_WITHIN))) {
        return false;
      }
    }
    var _ = work.showIn(watch);
    return work.hasReachedGoal();
  }

  private static boolean await(Work work) throws InterruptedException {
    try {
      return work.await(TICK);
    } catch (ServerError failed) {
      if (failed.side() == Side.SOURCE) {
        work.drain(DRAIN_WITHIN);
      }
      throw failed;
    }
  }

  private Status status() {
    return watch.status(cutover.activity(), cutover.obstacle(), auditor.latest());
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
      Status status = status();
      files.publish(status);
      setting.warnings().tell(reporter);
      reporter.show(status);
    }
  }

  private Status finish(Phase phase, @Nullable String why) throws IOException {
    Status last = status();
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
