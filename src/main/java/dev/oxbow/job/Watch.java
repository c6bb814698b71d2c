package dev.oxbow.job;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.capture.Feed;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Tasks;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.time.Durations;
import dev.oxbow.twoway.Exchange;
import dev.oxbow.verify.Verdict;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.ToLongFunction;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Measures a job's lag, and sums up where it stands and what it is waiting for. */
final class Watch {
  private static final Duration MEASURE_EVERY = Duration.ofMillis(500);
  private static final Duration TOO_OLD_TO_SHOW = Duration.ofSeconds(5);
  private static final Duration BEHIND = Duration.ofSeconds(2);

  /** A router passes a time only once every shard has, which an idle one does every 10 s. */
  private static final Duration CAUGHT_UP_WHEN_SHARDED = Duration.ofSeconds(15);

  private static final Duration CAUGHT_UP = Duration.ofSeconds(5);

  /** A busy filtered collection always has some. */
  private static final int FEW_DIRTY_KEYS = 1000;

  private static final Duration SETTLING_STALLED_AFTER = Duration.ofMinutes(1);

  private record Measurement(Duration lag, Optional<Long> oldestOplog, long takenAtNanos) {}

  private final Ends ends;
  private final Run.Setting setting;
  private volatile @Nullable Applier applier;
  private volatile @Nullable Exchange exchange;
  private volatile @Nullable Measurement measurement;
  private volatile Optional<String> taskTrouble = Optional.empty();
  private final Hindrance hindrance;
  private final Census census;
  private volatile List<CollectionSpec> exchanged = List.of();
  private final Headroom headroom;
  private long driftedEarlier;
  private long fewestDirtyKeys = Long.MAX_VALUE;
  private long fewestDirtyKeysAtNanos;

  Watch(Run.Setting setting, Hindrance hindrance, Census census) {
    this.census = census;
    this.hindrance = hindrance;
    this.setting = setting;
    this.ends = setting.ends();
    headroom = new Headroom(setting.warnings());
  }

  Optional<Checkpoint> checkpoint() {
    return Optional.ofNullable(exchange)
        .map(Exchange::checkpoint)
        .or(() -> Optional.ofNullable(applier).map(Applier::checkpoint));
  }

  boolean isPaused() {
    return hindrance.paused;
  }

  void follow(Exchange current, List<CollectionSpec> collections) {
    exchanged = collections;
    exchange = current;
  }

  /** Whether the target has all that the source had at this time, indexes included. */
  boolean holds(long timestamp) {
    Exchange both = exchange;
    Applier one = applier;
    if (both != null) {
      return both.standing().source().covers(timestamp);
    }
    return one != null
        && one.reached().covers(timestamp)
        && one.isConsistent()
        && one.isIndexed()
        && (!setting.feed().missesDdl() || one.surveyedThrough() >= timestamp);
  }

  boolean isConsistent() {
    Applier one = applier;
    return one != null && one.isConsistent() && one.isIndexed();
  }

  /** What is left of the copy and its indexes, if anything. */
  Optional<String> unfinished() {
    if (exchange != null) {
      return Optional.empty();
    }
    List<Status.Collection> collections = collections();
    if (applier == null || setting.twoWay().get() || setting.request().conduct().twoWay()) {
      return Optional.of("the job to be set up");
    }
    return collections.stream()
        .filter(one ->
            one.phase() != Phase.FOLLOWING
                && (one.phase() != Phase.CATCHING_UP
                    || one.dirtyKeys() > FEW_DIRTY_KEYS
                    || one.dirtyKeys() == 0))
        .min(Comparator.comparing(Status.Collection::phase))
        .map(one -> one.namespace() + ", which is " + one.phase());
  }

  /** Why the job has not caught up, if it has not. */
  Optional<String> backlog() {
    Duration lag = lag();
    Duration most = ends.source().server().isSharded() ? CAUGHT_UP_WHEN_SHARDED : CAUGHT_UP;
    return hold()
        .or(this::unfinished)
        .or(() ->
            lag == null
                ? Optional.of("the lag to be measured")
                : lag.compareTo(most) > 0
                    ? Optional.of(
                        "the target to catch up: it is " + Durations.text(lag) + " behind")
                    : Optional.empty());
  }

  private Optional<String> hold() {
    return setting
        .spool()
        .stall()
        .map(stall -> hindrance.reason().map(reason -> reason + ", and " + stall).orElse(stall))
        .or(hindrance::reason)
        .or(() -> taskTrouble);
  }

  private @Nullable Duration lag() {
    Measurement last = measurement;
    return last == null || System.nanoTime() - last.takenAtNanos > TOO_OLD_TO_SHOW.toNanos()
        ? null
        : last.lag;
  }

  private List<Status.Collection> collections() {
    Applier current = applier;
    Stream<Status.Collection> ofThisRun =
        (current == null || exchange != null)
            ? exchanged.stream().map(Census::summary)
            : current.collections().stream().map(Census::summary);
    return ofThisRun
        .map(census::completed)
        .sorted(Comparator.comparing(Status.Collection::namespace))
        .toList();
  }

  List<CollectionSpec> specs() {
    Applier current = applier;
    return (current == null || exchange != null)
        ? exchanged
        : current.collections().stream().map(TargetCollection::spec).toList();
  }

  /** Shows this run's figures from now on. Between runs, the last one's stay. */
  void follow(Applier current) {
    Applier earlier = applier;
    if (earlier != null && !earlier.equals(current)) {
      driftedEarlier += earlier.driftedKeys();
      census.keep(earlier.collections().stream().map(Census::summary).toList());
    }
    applier = current;
  }

  /** Runs until interrupted. */
  void measure() throws InterruptedException {
    Feed feed = setting.feed();
    while (!Thread.currentThread().isInterrupted()) {
      Applier current = applier;
      Exchange both = exchange;
      try {
        if (both != null) {
          Duration behind =
              Collections.max(
                  List.of(
                      feed.lagOf(both.standing().source()),
                      Feed.best(ends.target()).lagOf(both.standing().target())));
          measurement = new Measurement(behind, feed.oldest(), System.nanoTime());
        } else if (current != null) {
          measurement =
              new Measurement(feed.lagOf(current.reached()), feed.oldest(), System.nanoTime());
          if (setting.request().lanes() > 0) {
            taskTrouble = new Tasks(setting.ledger(), setting.request().lanes()).trouble();
          }
          setting.spool().release(current.checkpoint().position());
          headroom.measure(feed, setting.spool().end().orElse(current.checkpoint().position()));
        }
      } catch (ServerError _) {
        // The run meets the same trouble, and reports it.
        measurement = null;
      }
      Thread.sleep(current == null && both == null ? MEASURE_EVERY.dividedBy(10) : MEASURE_EVERY);
    }
  }

  /**
   * @param cuttingOver what a cutover is waiting for, if one is under way
   * @param unready why none could begin
   */
  Status status(Optional<String> cuttingOver, Optional<String> unready, Optional<Verdict> verdict) {
    String now = Instant.now().toString();
    Applier current = applier;
    Checkpoint stored = checkpoint().orElse(null);
    if (stored == null) {
      return Status.checking(ends.name(), now)
          .unwatched(
              hindrance.paused ? Phase.PAUSED : Phase.CHECKING,
              true,
              false,
              hold().or(this::stall).orElse("the job's collections to be set up"));
    }
    Optional<Exchange.Standing> both = Optional.ofNullable(exchange).map(Exchange::standing);
    List<Status.Collection> collections = collections();
    // Applications take "following" as the word that they may write to both sides.
    Phase furthest =
        both.isEmpty() && setting.request().conduct().twoWay() ? Phase.INDEXING : Phase.FOLLOWING;
    Phase phase =
        Stream.concat(collections.stream().map(Status.Collection::phase), Stream.of(furthest))
            .min(Comparator.naturalOrder())
            .orElseThrow();
    Duration lag = lag();
    Optional<Long> oldest = Optional.ofNullable(measurement).flatMap(Measurement::oldestOplog);
    long checkpoint = stored.position().timestamp();
    long dirtyKeys =
        both.map(Exchange.Standing::waiting).orElse(sum(collections, Status.Collection::dirtyKeys));
    String waitingOn =
        hold()
            .or(this::stall)
            .or(() -> cuttingOver)
            .or(() -> both.flatMap(Exchange.Standing::hold))
            .or(() ->
                Optional.ofNullable(current)
                    .flatMap(Applier::ddlBlockedOn)
                    .map(name -> "an index build on " + name + ", before its next DDL"))
            .orElseGet(() -> work(phase, collections, dirtyKeys, lag));
    List<TargetCollection> copied = current == null ? List.of() : current.collections();
    return new Status(
        Status.FORMAT,
        ends.name(),
        hindrance.paused ? Phase.PAUSED : cuttingOver.isPresent() ? Phase.CUTTING_OVER : phase,
        true,
        lag == null ? null : lag.toMillis() / 1000.0,
        both.isPresent()
            ? dirtyKeys == 0 && lag != null && lag.compareTo(BEHIND) < 0
            : current != null && current.isConsistent(),
        unready.isEmpty(),
        waitingOn,
        copied.stream().mapToLong(TargetCollection::copiedDocuments).sum(),
        copied.stream().mapToLong(TargetCollection::totalDocuments).sum(),
        both.map(Exchange.Standing::shipped)
            .orElse(stored.applied() + (current == null ? 0 : current.appliedByLanes())),
        dirtyKeys,
        driftedEarlier + (current == null ? 0 : current.driftedKeys()),
        Position.text(checkpoint),
        Position.timeOf(checkpoint).toString(),
        oldest.map(Position::text).orElse(null),
        oldest.map(first -> Position.timeOf(first).toString()).orElse(null),
        now,
        setting.warnings().latest(),
        verdict.map(Status.Verification::of).orElse(null),
        Status.Cutover.waitingOn(unready.orElse(null)),
        both.map(Exchange.Standing::conflicts).orElse(null),
        null,
        !hindrance.paused
            && (hold().isPresent()
                || trouble().isPresent()
                || both.flatMap(Exchange.Standing::hold).isPresent()),
        new Status.Spooled(setting.spool().bytes(), headroom.seconds()),
        collections);
  }

  private Optional<String> stall() {
    return trouble().or(setting.throttle()::hold);
  }

  private Optional<String> trouble() {
    return setting
        .lease()
        .trouble()
        .map(trouble -> "a retry: " + trouble)
        .or(ends.target()::stall)
        .or(ends.source()::stall);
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
      case CHECKING, FOLLOWING, CUTTING_OVER, PAUSED, DONE, FAILED ->
          lag != null && lag.compareTo(BEHIND.plus(delay)) > 0
              ? "the target to take the backlog"
              : delay.isPositive()
                  ? "the --delay of " + Durations.text(delay) + " to pass"
                  : "new changes";
    };
  }

  private static long sum(
      List<Status.Collection> collections, ToLongFunction<Status.Collection> figure) {
    return collections.stream().mapToLong(figure).sum();
  }
}
