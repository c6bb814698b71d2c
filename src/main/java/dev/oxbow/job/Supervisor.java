package dev.oxbow.job;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.job.JobFiles.Wish;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Side;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Keeps an admitted job going: it starts runs, retries after setbacks, obeys the operator and
 * publishes the status.
 */
final class Supervisor {
  private static final Duration TICK = Duration.ofMillis(20);
  private static final Duration PUBLISH_EVERY = Duration.ofMillis(400);
  private static final Duration CHRONICLE_EVERY = Duration.ofSeconds(2);

  /** So that the status of thousands of collections takes little of the time. */
  private static final int REST_PER_PUBLISHING = 10;

  private static final Duration LONGEST_REST = Duration.ofSeconds(1);
  private static final Duration FINISH_COMMIT_WITHIN = Duration.ofSeconds(15);
  private static final Duration DRAIN_WITHIN = Duration.ofSeconds(15);
  private static final Duration FIRST_BACKOFF = Duration.ofMillis(250);
  private static final Duration LONGEST_BACKOFF = Duration.ofSeconds(10);
  private static final Duration HEALTHY_AFTER = Duration.ofSeconds(10);

  private final Duty duty;
  private final Gate gate;
  private final Hindrance hindrance;
  private final Terms terms;
  private final JobFiles files;
  private final Reporter reporter;
  private final Job job;
  private Chronicle chronicle;
  private boolean unpublished;
  private long chronicledNanos = System.nanoTime();
  private final Crew keepers = new Crew();
  private final long startedNanos = System.nanoTime();
  private long publishedNanos = startedNanos - PUBLISH_EVERY.toNanos();
  private Wish wish = Wish.RUN;
  private Duration backoff = FIRST_BACKOFF;

  /**
   * What it needs to know of any job.
   *
   * @param hasGoal whether there is work to finish, as opposed to following until it is stopped
   */
  record Terms(JobFiles files, Until until, boolean hasGoal, Warnings warnings) {
    /** How a sync that ended with this status went. */
    Outcome outcomeOf(Status last) {
      return new Outcome(
          last, last.phase() == Phase.DONE || (!hasGoal && until instanceof Until.Stopped));
    }
  }

  Supervisor(Duty duty, Terms terms, Reporter reporter, Job job) {
    this.duty = duty;
    this.terms = terms;
    this.reporter = reporter;
    this.job = job;
    gate = duty.gate;
    hindrance = duty.hindrance;
    files = terms.files;
    chronicle = files.chronicle();
  }

  /** Returns the last status, whose phase is {@code done} or {@code paused}. */
  Status supervise() throws IOException, InterruptedException {
    try (keepers) {
      duty.keep(keepers);
      boolean done = false;
      for (boolean first = true; !done && wish != Wish.STOP; first = false) {
        done = attempt(!first);
        while (!done && (gate.holds() || (wish == Wish.PAUSE && !gate.isEnded()))) {
          hindrance.paused = wish == Wish.PAUSE;
          idle();
        }
        done |= gate.isEnded();
        hindrance.paused = false;
      }
      if (done) {
        duty.takeStock();
      }
      if (!done && job.attendance.hasExpired()) {
        reporter.notice("The job has expired. Nothing was deleted.");
      }
      Status last = duty.status();
      boolean timeServed = isTimeUp() && last.phase() == Phase.FOLLOWING && !terms.hasGoal;
      return done || timeServed
          ? finish(Phase.DONE, null)
          : finish(
              Phase.PAUSED,
              job.attendance.hasExpired()
                  ? "the operator: it has expired, and nothing was deleted. Go on with `oxbow"
                      + " resume`."
                  : "the operator: it was stopped. Run the same command, or `oxbow resume`.");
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
      boolean reached;
      try (Work work = duty.start(again)) {
        reached = attend(work);
      }
      return reached && duty.concludes();
    } catch (Setback lost) {
      if (lost.isRoutine()) {
        return false;
      }
      hindrance.setback = lost.getMessage();
    } catch (ServerError failed) {
      // The next run checks the target's collections, and can say which one is not what it was.
      if (!failed.isPassing() && !failed.isWrongCollection()) {
        throw failed;
      }
      hindrance.setback = failed.getMessage();
    }

    reporter.notice("Retrying in " + backoff.toMillis() / 1000.0 + " s: " + hindrance.setback);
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
      if (underWaySince == 0 && work.show()) {
        underWaySince = System.nanoTime();
        hindrance.setback = null;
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
    var _ = work.show();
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

  private void idle() throws IOException, InterruptedException {
    Thread.sleep(TICK);
    tick();
  }

  private void tick() throws IOException, InterruptedException {
    var _ = keepers.await(Duration.ZERO);
    if (job.stopRequested || isTimeUp() || job.attendance.hasExpired()) {
      wish = Wish.STOP;
    }
    if (elapsed(publishedNanos, PUBLISH_EVERY)) {
      publishedNanos = System.nanoTime();
      wish = wish == Wish.STOP ? wish : files.wish();
      Status status = duty.status();
      terms.warnings.tell(reporter);
      reporter.show(status);
      publish(status);
      duty.limit(files.saved().conduct().limits());
      Optional.ofNullable(job.attendance.announcer())
          .ifPresent(announcer -> announcer.observe(status, terms.warnings));
      publishedNanos +=
          Math.clamp(
              REST_PER_PUBLISHING * (System.nanoTime() - publishedNanos) - PUBLISH_EVERY.toNanos(),
              0,
              LONGEST_REST.toNanos());
    }
  }

  /**
   * A disk that someone else has filled must not end the job: it could not spool once there is
   * room.
   */
  private void publish(Status status) {
    try {
      files.publish(status);
      if (chronicle.periods().isEmpty()
          || chronicle.periods().getLast().phase() != status.phase()
          || elapsed(chronicledNanos, CHRONICLE_EVERY)) {
        record(status);
      }
      unpublished = false;
    } catch (IOException failed) {
      if (!unpublished) {
        reporter.notice(
            "The job's status cannot be saved ("
                + failed.getMessage()
                + "). Check the space under OXBOW_HOME.");
      }
      unpublished = true;
    }
  }

  private void record(Status status) throws IOException {
    chronicledNanos = System.nanoTime();
    chronicle = chronicle.and(status, System.currentTimeMillis());
    files.save(chronicle);
  }

  private Status finish(Phase phase, @Nullable String why)
      throws IOException, InterruptedException {
    Status last = duty.status();
    Status ended = last.unwatched(phase, false, last.consistent() && phase != Phase.FAILED, why);
    files.publish(ended);
    record(ended);
    Announcer announcer = job.attendance.announcer();
    if (announcer != null && (phase == Phase.FAILED || job.attendance.hasExpired())) {
      announcer.lastWords(ended, phase == Phase.FAILED ? "failed" : "expired", terms.warnings);
    }
    terms.warnings.tell(reporter);
    return ended;
  }

  private boolean isTimeUp() {
    return terms.until instanceof Until.Elapsed(Duration allowed) && elapsed(startedNanos, allowed);
  }

  private static boolean elapsed(long sinceNanos, Duration duration) {
    return Duration.ofNanos(System.nanoTime() - sinceNanos).compareTo(duration) >= 0;
  }
}
