package dev.oxbow.job;

import dev.oxbow.cutover.Clients;
import dev.oxbow.cutover.Fence;
import dev.oxbow.failure.Refusal;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.mongo.Side;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.ReentrantLock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Decides whether a running job may be switched to its target, and lets one order at a time do
 * that.
 */
final class Cutover {
  private static final Duration LOOK_EVERY = Duration.ofMillis(20);

  private final Run.Setting setting;
  private final Ends ends;
  private final Watch watch;
  private final Auditor auditor;
  private final Gate gate;
  private final ReentrantLock oneAtATime = new ReentrantLock();
  private volatile @Nullable Hold hold;
  private volatile @Nullable SyncRequest wayBack;
  private volatile boolean done;
  private volatile boolean unfencing;

  Cutover(Run.Setting setting, Watch watch, Auditor auditor, Gate gate) {
    this.setting = setting;
    this.ends = setting.ends();
    this.watch = watch;
    this.auditor = auditor;
    this.gate = gate;
  }

  Optional<String> activity() {
    return Optional.ofNullable(hold).map(current -> current.activity);
  }

  boolean isDone() {
    return done;
  }

  Optional<SyncRequest> wayBack() {
    return Optional.ofNullable(wayBack);
  }

  /** What a cutover has to wait for. */
  Optional<String> obstacle() {
    return lastingObstacle().or(watch::backlog).or(auditor::doubt);
  }

  private Optional<String> lastingObstacle() {
    SyncRequest request = setting.request();
    return request.hasGoal()
        ? Optional.of("a run with no --until and no --mode copy")
        : request.conduct().delay().isPositive()
            ? Optional.of("a run with no --delay")
            : Optional.empty();
  }

  Answer run(Order.CutOver order, Consumer<String> progress)
      throws IOException, InterruptedException {
    return whenReady(
        progress,
        () -> {
          SyncRequest back = order.reverse() ? Reversal.requestFor(setting.request(), ends) : null;
          new Clients(ends.source(), setting.request().selection())
              .building()
              .ifPresent(name -> {
                throw notReady("the source to finish an index build on " + name);
              });
          // Just before the hold, so that little is left to check within it.
          var _ = auditor.recheck(progress);
          auditor
              .doubt()
              .ifPresent(doubt -> {
                throw notReady(doubt);
              });
          var attempt = new Hold(setting, watch, auditor, gate);
          hold = attempt;
          try {
            Answer answer = attempt.run(order, progress);
            wayBack = attempt.done ? back : null;
            return answer;
          } finally {
            done = attempt.done;
            hold = null;
          }
        });
  }

  /** From here on, applications may write to both sides. */
  Answer declare(Consumer<String> progress) throws IOException, InterruptedException {
    return whenReady(
        progress,
        () -> {
          Refusal.ifAny(
              Reversal.obstaclesToTwoWay(
                  setting.request(),
                  ends,
                  setting.ledger().collections().stream().map(CollectionRecord::spec).toList()));
          while (!setting.twoWay().get()) {
            progress.accept("waiting on a consistent moment");
            if (watch.isConsistent()) {
              try {
                gate.close();
                if (watch.isConsistent()) {
                  TwoWayRun.prepare(setting);
                }
              } finally {
                gate.open();
              }
            }
            Thread.sleep(LOOK_EVERY);
          }
          auditor.lookAfresh();
          if (new Fence(ends.target()).stands()) {
            var _ = Fences.lift(setting.files(), ends.target());
          }
          return Answer.of(
              Answer.Outcome.DONE,
              List.of(
                  "The switch is declared: writes on either side now reach the other, and the last"
                      + " writer wins.",
                  "Move the applications one by one to: " + ends.target().endpoint(),
                  "When all have moved, run `oxbow cutover " + ends.name() + "`."));
        });
  }

  Answer unfence() throws IOException, InterruptedException {
    while (!oneAtATime.tryLock(LOOK_EVERY.toMillis(), TimeUnit.MILLISECONDS)) {
      Hold current = hold;
      if (current != null) {
        current.calledOff = true;
      }
      unfencing = true;
    }
    unfencing = false;
    try {
      var lines = new ArrayList<String>();
      for (Side side : setting.files().switchover().fencedSides(setting.files().saved())) {
        lines.add(
            Fences.lift(setting.files(), side == Side.SOURCE ? ends.source() : ends.target()));
      }
      return Answer.of(
          Answer.Outcome.DONE,
          lines.isEmpty() ? List.of("No fence of this job stands now.") : lines);
    } finally {
      oneAtATime.unlock();
    }
  }

  private Answer whenReady(Consumer<String> progress, Patience.Check<Answer> work)
      throws IOException, InterruptedException {
    if (done || !oneAtATime.tryLock(1, TimeUnit.SECONDS)) {
      throw new Refusal(
          "A cutover of the job "
              + ends.name()
              + " is under way. Watch it with `oxbow status`, or call it off with `oxbow"
              + " unfence`.");
    }
    try {
      // One that was interrupted may have left its fence, so it waits where a first one would be
      // refused.
      boolean begun = setting.files().switchover().hasBegun(setting.files().saved());
      long deadline = System.nanoTime() + Hold.LONGEST_WAIT.toNanos();
      for (var reason = obstacleBeforeRecheck();
          reason.isPresent();
          reason = obstacleBeforeRecheck()) {
        if (!begun
            || unfencing
            || watch.isPaused()
            || lastingObstacle().isPresent()
            || System.nanoTime() - deadline > 0) {
          throw notReady(reason.get());
        }
        progress.accept("waiting on " + reason.get());
        Thread.sleep(LOOK_EVERY);
      }
      try (var _ = auditor.takeTurn(progress)) {
        return work.run();
      }
    } finally {
      oneAtATime.unlock();
    }
  }

  /** A difference that was found earlier may have been put right since. */
  private Optional<String> obstacleBeforeRecheck() {
    return lastingObstacle()
        .or(watch::backlog)
        .or(() -> auditor.doubt().filter(_ -> auditor.latest().isEmpty()));
  }

  private Refusal notReady(String reason) {
    return new Refusal(
        "The job " + ends.name() + " is not ready for cutover. It is waiting on " + reason + ".");
  }
}
