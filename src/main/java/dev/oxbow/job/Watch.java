package dev.oxbow.job;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.capture.Feed;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.ServerError;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Measures a job's lag, and sums up where it stands and what it is waiting for. */
final class Watch {
  private static final Duration MEASURE_EVERY = Duration.ofMillis(500);
  private static final Duration TOO_OLD_TO_SHOW = Duration.ofSeconds(5);
  private static final Duration BEHIND = Duration.ofSeconds(2);
  private static final Duration SETTLING_STALLED_AFTER = Duration.ofMinutes(1);

  private record Measurement(Duration lag, Optional<Long> oldestOplog, long takenAtNanos) {}

  private final Ends ends;
  private final Run.Setting setting;
  private volatile @Nullable Applier applier;
  private volatile @Nullable Measurement measurement;
  private long driftedEarlier;
  private long fewestDirtyKeys = Long.MAX_VALUE;
  private long fewestDirtyKeysAtNanos;

  Watch(Run.Setting setting) {
    this.setting = setting;
    this.ends = setting.ends();
  }

  Optional<Applier> applier() {
    return Optional.ofNullable(applier);
  }

  /** Shows this run's figures from now on. Between runs, the last one's stay. */
  void follow(Applier current) {
    Applier earlier = applier;
    if (earlier != null && !earlier.equals(current)) {
      driftedEarlier += earlier.driftedKeys();
    }
    applier = current;
  }

  /** Runs until interrupted. */
  void measure() throws InterruptedException {
    Feed feed = setting.feed();
    while (!Thread.currentThread().isInterrupted()) {
      Applier current = applier;
      try {
        if (current != null) {
          measurement =
              new Measurement(feed.lagOf(current.reached()), feed.oldest(), System.nanoTime());
        }
      } catch (ServerError _) {
        // The run meets the same trouble, and reports it.
        measurement = null;
      }
      Thread.sleep(current == null ? MEASURE_EVERY.dividedBy(10) : MEASURE_EVERY);
    }
  }

  /**
   * @param hold what keeps the job from running at all, if anything does
   */
  Status status(boolean paused, @Nullable String hold) {
    String now = Instant.now().toString();
    Applier current = applier;
    if (current == null) {
      Status checking = Status.checking(ends.name(), now);
      String why =
          Optional.ofNullable(hold).or(this::stall).orElse("the job's collections to be set up");
      return checking.unwatched(paused ? Phase.PAUSED : Phase.CHECKING, true, false, why);
    }
    List<Status.Collection> collections =
        current.collections().stream()
            .map(Watch::summary)
            .sorted(Comparator.comparing(Status.Collection::namespace))
            .toList();
    Phase phase =
        collections.stream()
            .map(Status.Collection::phase)
            .min(Comparator.naturalOrder())
            .orElse(Phase.FOLLOWING);
    Measurement last = measurement;
    Duration lag =
        last == null || System.nanoTime() - last.takenAtNanos > TOO_OLD_TO_SHOW.toNanos()
            ? null
            : last.lag;
    Optional<Long> oldest = last == null ? Optional.empty() : last.oldestOplog;
    long checkpoint = current.checkpoint().position().timestamp();
    long dirtyKeys = sum(collections, Status.Collection::dirtyKeys);
    String waitingOn =
        Optional.ofNullable(hold)
            .or(this::stall)
            .or(() ->
                current
                    .ddlBlockedOn()
                    .map(name -> "an index build on " + name + ", before its next DDL"))
            .orElseGet(() -> work(phase, collections, dirtyKeys, lag));
    return new Status(
        Status.FORMAT,
        ends.name(),
        paused ? Phase.PAUSED : phase,
        true,
        lag == null ? null : lag.toMillis() / 1000.0,
        current.isConsistent(),
        false,
        waitingOn,
        sum(collections, Status.Collection::copied),
        sum(collections, Status.Collection::total),
        current.checkpoint().applied(),
        dirtyKeys,
        driftedEarlier + current.driftedKeys(),
        Position.text(checkpoint),
        Position.timeOf(checkpoint).toString(),
        oldest.map(Position::text).orElse(null),
        oldest.map(first -> Position.timeOf(first).toString()).orElse(null),
        now,
        setting.warnings().latest(),
        collections);
  }

  private Optional<String> stall() {
    return setting
        .lease()
        .trouble()
        .map(trouble -> "a retry: " + trouble)
        .or(ends.target()::stall)
        .or(ends.source()::stall)
        .or(setting.throttle()::hold);
  }

  private String work(
      Phase phase, List<Status.Collection> collections, long dirtyKeys, @Nullable Duration lag) {
    if (phase != Phase.CATCHING_UP || dirtyKeys < fewestDirtyKeys || dirtyKeys == 0) {
      fewestDirtyKeys = phase == Phase.CATCHING_UP && dirtyKeys > 0 ? dirtyKeys : Long.MAX_VALUE;
      fewestDirtyKeysAtNanos = System.nanoTime();
    }
    Duration withoutProgress = Duration.ofNanos(System.nanoTime() - fewestDirtyKeysAtNanos);
    List<String> slowest =
        collections.stream()
            .filter(collection -> collection.phase() == phase)
            .map(Status.Collection::namespace)
            .toList();
    String names =
        slowest.isEmpty()
            ? ""
            : slowest.getFirst()
                + (slowest.size() > 1 ? " and " + (slowest.size() - 1) + " more" : "");
    Duration delay = setting.request().conduct().delay();
    return switch (phase) {
      case COPYING -> "the copy of " + names;
      case CATCHING_UP ->
          withoutProgress.compareTo(SETTLING_STALLED_AFTER) > 0
              ? "dirty keys in "
                  + names
                  + ", which have not become fewer for "
                  + Durations.text(withoutProgress)
              : "changed documents of " + names + " to be read again";
      case INDEXING -> "the indexes of " + names;
      case CHECKING, FOLLOWING, PAUSED, DONE, FAILED ->
          lag != null && lag.compareTo(BEHIND.plus(delay)) > 0
              ? "the target to take the backlog"
              : delay.isPositive()
                  ? "the --delay of " + Durations.text(delay) + " to pass"
                  : "new changes";
    };
  }

  private static Status.Collection summary(TargetCollection collection) {
    Phase phase;
    if (collection.stage().readsSource() && !collection.hasFinishedRanges()) {
      phase = Phase.COPYING;
    } else if (!collection.isConsistent()) {
      phase = Phase.CATCHING_UP;
    } else {
      phase = collection.isIndexed() ? Phase.FOLLOWING : Phase.INDEXING;
    }
    return new Status.Collection(
        collection.spec().namespace().toString(),
        phase,
        collection.copiedDocuments(),
        collection.totalDocuments(),
        collection.appliedChanges(),
        collection.dirtyKeys());
  }

  private static long sum(
      List<Status.Collection> collections, ToLongFunction<Status.Collection> figure) {
    return collections.stream().mapToLong(figure).sum();
  }
}
