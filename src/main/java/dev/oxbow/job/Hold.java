package dev.oxbow.job;

import dev.oxbow.apply.Expiry;
import dev.oxbow.capture.Feed;
import dev.oxbow.check.Rights;
import dev.oxbow.cutover.Clients;
import dev.oxbow.cutover.Fence;
import dev.oxbow.cutover.Silence;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Handover;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.time.Durations;
import dev.oxbow.verify.Difference;
import dev.oxbow.verify.Verdict;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * One attempt to switch: fence, wait for quiet, drain, check, and put the switch on record. Until
 * that last step it can be repeated or called off, and after it the job never writes to the target
 * again.
 */
final class Hold {
  private static final Duration LOOK_EVERY = Duration.ofMillis(20);
  private static final Duration RECHECK_EVERY = Duration.ofSeconds(2);

  /** For the roles that a fence lets through. */
  private static final Duration QUIET_BEHIND_A_FENCE = Duration.ofSeconds(1);

  private static final Duration QUIET_WITHOUT_ONE = Duration.ofSeconds(5);
  private static final Duration LONGEST_HOLD = Duration.ofSeconds(30);
  static final Duration LONGEST_WAIT = Duration.ofMinutes(5);
  private static final int MOST_SHOWN = 10;

  /** What it is waiting on. */
  volatile String activity = "the fence";

  volatile boolean calledOff;

  /** Whether the switch may be on record. */
  volatile boolean done;

  private final Run.Setting setting;
  private final Ends ends;
  private final Watch watch;
  private final Auditor auditor;
  private final Gate gate;
  private final Fence fence;

  Hold(Run.Setting setting, Watch watch, Auditor auditor, Gate gate) {
    this.setting = setting;
    this.ends = setting.ends();
    this.watch = watch;
    this.auditor = auditor;
    this.gate = gate;
    this.fence = new Fence(ends.source());
  }

  /** For whoever has the auditor's turn. Unless it switches, it leaves the job as it found it. */
  Answer run(Order.CutOver order, Consumer<String> progress)
      throws IOException, InterruptedException {
    try {
      return hold(order, progress);
    } finally {
      if (!done) {
        callOff();
      }
    }
  }

  private Answer hold(Order.CutOver order, Consumer<String> progress)
      throws IOException, InterruptedException {
    JobFiles files = setting.files();
    files.change(state -> state.begun(ends.sourceIdentity(), order.reverse()));

    Optional<String> unfenced =
        setting.twoWay().get()
            ? Optional.of("a rolling switch holds no writes")
            : fence.obstacle(setting.request().selection());
    boolean exempts = new Rights(ends.source()).hasAccessControl();
    long began = System.nanoTime();
    if (unfenced.isEmpty()) {
      OptionalLong raisedAt =
          raiseFence(
              waitingUpTo(Objects.requireNonNullElse(order.timeout(), LONGEST_WAIT), progress));
      began = raisedAt.orElse(began);
      unfenced =
          raisedAt.isPresent()
              ? unfenced
              : Optional.of("its user may not run setUserWriteBlockMode");
    }
    boolean fenced = unfenced.isEmpty();
    Duration quiet =
        Objects.requireNonNullElse(
            order.quiet(),
            !fenced ? QUIET_WITHOUT_ONE : exempts ? QUIET_BEHIND_A_FENCE : Duration.ZERO);
    Consumer<String> waiting =
        waitingUpTo(
            Objects.requireNonNullElse(
                order.timeout(), (fenced ? LONGEST_HOLD : LONGEST_WAIT).plus(quiet)),
            progress);
    var silence = new Silence(setting.feed(), setting.request().selection(), ends.name(), quiet);
    while (true) {
      awaitSilence(silence, waiting);
      long writes = silence.writes();
      long last = silence.through().timestamp();
      while (!watch.holds(last)) {
        waiting.accept("the target to take the last changes");
        Thread.sleep(LOOK_EVERY.dividedBy(4));
      }
      if (setting.carriesAccounts()) {
        setting.accounts().compare();
      }
      Verdict verdict = auditor.recheck(_ -> waiting.accept("the check of the last changes"));
      if (verdict.blocking() > 0) {
        return Answer.of(
            Answer.Outcome.DIFFERS,
            Stream.concat(
                    verdict.differences().stream().limit(MOST_SHOWN).map(Difference::toString),
                    Stream.of(
                        "The last check found the target to differ, so the cutover is called off"
                            + " and the source takes writes. Run `oxbow verify --repair`, and cut"
                            + " over again."))
                .toList());
      }
      if (verdict.allowsCutover() && (verdict.unsettled() == 0 || setting.twoWay().get())) {
        gate.close();
        if (silence.hasFallen() && silence.writes() == writes && watch.holds(last)) {
          Position held = commit();
          double seconds = Duration.ofNanos(System.nanoTime() - began).toMillis() / 1000.0;
          files.change(state ->
              state.ended(ends.sourceIdentity(), Switchover.End.at(held, fenced ? seconds : null)));
          return Answer.of(Answer.Outcome.DONE, report(held, seconds, unfenced, verdict));
        }
        gate.open();
      }
      waiting.accept("the check of the last changes");
    }
  }

  /** Takes what a step is waiting on, and throws when the wait is to end. */
  private Consumer<String> waitingUpTo(Duration timeout, Consumer<String> progress) {
    long began = System.nanoTime();
    return what -> {
      activity = what;
      if (calledOff || System.nanoTime() - began > timeout.toNanos()) {
        throw new Refusal(
            "The cutover was called off "
                + (calledOff ? "by `oxbow unfence`" : "after " + Durations.text(timeout))
                + ", while waiting on "
                + what
                + ". The source takes writes, and the job goes on. Put that right, or give a longer"
                + " --timeout, and run it again.");
      }
      progress.accept("waiting on " + what);
    };
  }

  /** Returns when writes began to be held, unless this user may not hold them. */
  private OptionalLong raiseFence(Consumer<String> waiting)
      throws IOException, InterruptedException {
    var clients = new Clients(ends.source(), setting.request().selection());
    while (true) {
      for (Set<String> open = clients.unfinished();
          !open.isEmpty();
          open.retainAll(clients.unfinished())) {
        waiting.accept(open.size() + " open transactions or writes, before the fence");
        Thread.sleep(LOOK_EVERY);
      }
      waiting.accept("the fence");
      setting.files().change(state -> state.withFence(ends.sourceIdentity(), true));
      long asked = System.nanoTime();
      switch (fence.raise()) {
        case RAISED -> {
          return OptionalLong.of(asked);
        }
        case FORBIDDEN -> {
          setting.files().change(state -> state.withFence(ends.sourceIdentity(), false));
          return OptionalLong.empty();
        }
        case IN_THE_WAY -> Thread.sleep(RECHECK_EVERY);
      }
    }
  }

  private void awaitSilence(Silence silence, Consumer<String> waiting)
      throws IOException, InterruptedException {
    String what = "the source to fall quiet";
    for (long checkedAt = System.nanoTime();
        !silence.hasFallen();
        Thread.sleep(LOOK_EVERY.multipliedBy(3))) {
      boolean due = System.nanoTime() - checkedAt > RECHECK_EVERY.toNanos();
      if (due || (silence.writes() > 0 && !what.contains(":"))) {
        what = "the source to fall quiet: " + silence;
      }
      waiting.accept(what);
      if (due) {
        var _ = auditor.recheck(_ -> {});
        checkedAt = System.nanoTime();
      }
    }
  }

  /** Returns the last position of the source that the target holds. */
  private Position commit() throws IOException {
    Ledger ledger = setting.ledger();
    boolean twoWay = setting.twoWay().get();
    if (!twoWay) {
      ledger.collections().forEach(record -> Expiry.release(ends.target(), record));
    }
    if (new Fence(ends.target()).stands()) {
      var _ = Fences.lift(setting.files(), ends.target());
    }
    Position since =
        twoWay
            ? ledger.handover().orElseThrow().since()
            : Position.after(Feed.best(ends.target()).committed());
    if (twoWay) {
      TwoWayRun.forgetWayBack(ends.source(), ends.name());
    }
    // Whether or not the reply comes, the switch may be on record: no more writes, and no lifting
    // of the fence.
    done = true;
    setting.lease().record(new Handover(Handover.Kind.CUT_OVER, since, !twoWay));

    return watch.checkpoint().orElseThrow().position();
  }

  private void callOff() throws IOException {
    gate.open();
    if (setting.files().switchover().fenced().contains(ends.sourceIdentity().id())) {
      var _ = Fences.lift(setting.files(), ends.source());
    }
    setting.files().change(Switchover::calledOff);
  }

  private List<String> report(
      Position held, double seconds, Optional<String> unfenced, Verdict verdict) {
    var lines = new ArrayList<String>();
    Stream.concat(
            verdict.differences().stream().map(Difference::toString),
            verdict.unchecked().stream().map(what -> "Not checked: " + what))
        .limit(MOST_SHOWN)
        .forEach(line -> lines.add("Warning: " + line));
    lines.add(
        unfenced
            .map(reason ->
                String.format(
                    Locale.ROOT,
                    "The source is not fenced, as %s. No write was held: it was quiet after %.2f s."
                        + " `oxbow status` reports any that lands there later.",
                    reason,
                    seconds))
            .orElse(
                String.format(
                    Locale.ROOT,
                    "Writes were held for %.2f s. The source stays fenced until `oxbow unfence "
                        + ends.name()
                        + "`.",
                    seconds)));
    lines.addAll(lastWords(ends.target().endpoint(), held));
    return lines;
  }

  static List<String> lastWords(Endpoint target, Position held) {
    return List.of(
        "The target holds the source as of "
            + Position.describe(held.timestamp())
            + ", and its documents expire again.",
        "Switch the applications to: " + target);
  }
}
