package dev.oxbow.relay;

import dev.oxbow.accounts.Accounts;
import dev.oxbow.apply.Applier;
import dev.oxbow.apply.BatchLoader;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Event;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Step;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.trail.Frame;
import dev.oxbow.trail.Packer;
import dev.oxbow.trail.Records;
import dev.oxbow.tunnel.Inlet;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Reads a trail into a target. Copied documents are loaded side by side, and what follows them
 * reaches the applier only once they are durable. So one checkpoint, which counts records, covers
 * both.
 */
public final class Intake {
  private static final int INDEX_BITS = 20;
  private static final int LAST_INDEX = (1 << INDEX_BITS) - 1;
  private static final int MOST_LOADING_BYTES = 32 << 20;
  private static final int MOST_HELD_BYTES = 16 << 20;
  private static final Duration IDLE_LOOK = Duration.ofMillis(20);

  /** A copying tool may bring a later file first. */
  private static final Duration GAP_MAY_LAST = Duration.ofSeconds(10);

  /**
   * What it is to do.
   *
   * @param until the last timestamp to pass on
   * @param ends whether the run has an end, and so must not wait for ever at a gap
   */
  public record Task(
      UUID trail,
      Packer packer,
      long until,
      boolean ends,
      int parallelism,
      Consumer<String> warnings) {}

  /** A step, and whether the documents that it stands for are in. */
  private record Held(Step step, AtomicBoolean loaded) {}

  private static final AtomicBoolean NOTHING_TO_LOAD = new AtomicBoolean(true);

  private final Inlet inlet;
  private final Applier applier;
  private final Ledger ledger;
  private final BatchLoader loader;
  private final StepQueue queue;
  private final Task task;
  private final Checkpoint start;
  private final Semaphore room = new Semaphore(MOST_LOADING_BYTES);
  private final Deque<Held> held = new ArrayDeque<>();
  private final Set<UUID> onRecord = new HashSet<>();
  private long heldBytes;
  private Position position;
  private @Nullable Position lastDdl;
  private volatile @Nullable Position drainedAt;
  private volatile @Nullable String gap;

  public Intake(
      Inlet inlet, Applier applier, Ledger ledger, Lease lease, StepQueue queue, Task task) {
    this.inlet = inlet;
    this.applier = applier;
    this.ledger = ledger;
    this.loader = new BatchLoader(ledger.target(), lease);
    this.queue = queue;
    this.task = task;
    start = applier.checkpoint();
    position = start.position();
    ledger.forEachDirty(group -> onRecord.add(group.id()));
  }

  /** The position of a target that has taken a whole frame. */
  public static Position after(long frame, Position position) {
    return new Position(
        position.timestamp(), position.operations(), frame << INDEX_BITS | LAST_INDEX);
  }

  /** The first frame that holds something beyond a position. */
  public static long frameAfter(Position position) {
    return (position.serial() + 1) >> INDEX_BITS;
  }

  /** Whether the target has taken all that has arrived. */
  public boolean isDrained() {
    Position end = drainedAt;
    return end != null && !end.isAfter(applier.reached());
  }

  public Optional<String> gap() {
    return Optional.ofNullable(gap);
  }

  public void acknowledge() {
    inlet.acknowledge(frameAfter(applier.checkpoint().position()) - 1);
  }

  /** Returns only at the time to end, or where the trail cannot be followed further. */
  public void run(Crew loaders) throws InterruptedException {
    Marker last = new Marker.Ended();
    try {
      read(loaders);
    } catch (Halt | Refusal stop) {
      last = new Marker.Halted(String.valueOf(stop.getMessage()));
    } catch (IOException failed) {
      throw new Setback("the trail cannot be read (" + failed.getMessage() + ")");
    }
    hold(new Step(position, last), NOTHING_TO_LOAD);
    release(0);
  }

  private void read(Crew loaders) throws IOException, InterruptedException {
    for (long arrivedAt = System.nanoTime(); ; acknowledge()) {
      Frame frame = inlet.next(IDLE_LOOK).orElse(null);
      drainedAt = frame == null && inlet.isDrained() ? position : null;
      String missing = frame == null ? inlet.gap().orElse(null) : null;
      gap = missing;
      arrivedAt = missing == null ? System.nanoTime() : arrivedAt;
      if (task.ends && System.nanoTime() - arrivedAt > GAP_MAY_LAST.toNanos()) {
        throw new Halt(
            "The trail lacks "
                + missing
                + ". Nothing after that was applied. Copy it again, then run the same command"
                + " again.");
      }
      if (frame != null && !take(frame, loaders)) {
        return;
      }
      release(MOST_HELD_BYTES);
    }
  }

  /** Says whether to go on. */
  private boolean take(Frame frame, Crew loaders) throws InterruptedException {
    if (!frame.trail().equals(task.trail)) {
      throw new Halt(
          "This is another trail than the one that the job has followed. Give --source that one, or"
              + " this job another --name.");
    }
    long serial = frame.number() << INDEX_BITS;
    for (Doc record : task.packer.records(frame)) {
      // A copy's records carry the position of a moment earlier.
      Position own =
          Collections.max(
              List.of(
                  Position.fromDoc(record),
                  new Position(position.timestamp(), position.operations())));
      if (serial > start.position().serial()) {
        if (own.timestamp() > task.until) {
          return false;
        }
        position = new Position(own.timestamp(), own.operations(), serial);
        take(record, loaders);
      }
      serial++;
    }
    position = after(frame.number(), position);
    hold(new Step(position, new Marker.Passed()), NOTHING_TO_LOAD);
    return true;
  }

  private void take(Doc record, Crew loaders) throws InterruptedException {
    // The documents before the end of a stored plan were in before it was made.
    boolean planned = !position.isAfter(start.furthest());
    switch (Records.typeOf(record)) {
      case "copy" -> {
        if (!planned) {
          load(record, loaders);
        }
      }
      case "ranges" ->
          collectionOf(record)
              .ifPresent(collection -> BatchLoader.expect(collection, record.number("expected")));
      case "accounts" -> Accounts.carry(record, ledger, task.warnings);
      default -> {
        Event event = Records.eventOf(record);
        lastDdl = event instanceof Ddl ? position : lastDdl;
        hold(new Step(position, forTarget(event, record)), NOTHING_TO_LOAD);
      }
    }
  }

  private Event forTarget(Event event, Doc record) throws InterruptedException {
    return switch (event) {
      // A window can put its dirty keys on record ahead of its checkpoint.
      case Marker.Dirty group when onRecord.remove(Doubts.idOnTarget(group.id())) ->
          new Marker.Passed();
      case Marker.Dirty(UUID id, UUID collection, List<Key> keys) ->
          new Marker.Dirty(Doubts.idOnTarget(id), collection, keys);
      case Marker.Settled(UUID id, UUID collection) ->
          new Marker.Settled(Doubts.idOnTarget(id), collection);
      case Change.Insert(UUID collection, Key key, Doc document) when isLoose(record) ->
          new Change.Refetched(collection, key, document);
      case Change.Replace(UUID collection, Key key, Doc document) when isLoose(record) ->
          new Change.Refetched(collection, key, document);
      default -> event;
    };
  }

  /** Such a write may be repeated after a crash, so it must not assume what the target has. */
  private boolean isLoose(Doc record) throws InterruptedException {
    return collectionOf(record)
        .filter(collection -> !collection.spec().takesTransactions())
        .isPresent();
  }

  /** Waits until the target has followed all DDL so far. */
  private Optional<TargetCollection> collectionOf(Doc record) throws InterruptedException {
    if (lastDdl != null) {
      release(0);
      while (!applier.reached().isAfter(lastDdl)) {
        Thread.sleep(1);
      }
      lastDdl = null;
    }
    return applier.find(Records.collectionOf(record));
  }

  private void load(Doc record, Crew loaders) throws InterruptedException {
    TargetCollection collection = collectionOf(record).orElse(null);
    if (collection == null) {
      return;
    }
    // A capped collection takes its documents in order.
    int weight =
        collection.spec().isCapped()
            ? MOST_LOADING_BYTES
            : Math.clamp(record.size(), MOST_LOADING_BYTES / task.parallelism, MOST_LOADING_BYTES);
    var loaded = new AtomicBoolean();
    room.acquire(weight);
    hold(new Step(position, new Marker.Passed()), loaded);
    loaders.start(() -> {
      loader.load(collection, record.docs("documents"));
      loaded.set(true);
      room.release(weight);
    });
  }

  private void hold(Step step, AtomicBoolean loaded) {
    held.add(new Held(step, loaded));
    heldBytes += step.bytes();
  }

  /** Passes on what waits for nothing, and waits until no more than this is left. */
  private void release(long mostBytes) throws InterruptedException {
    while (true) {
      var free = new ArrayList<Step>();
      while (!held.isEmpty() && held.getFirst().loaded.get()) {
        free.add(held.removeFirst().step);
        heldBytes -= free.getLast().bytes();
      }
      queue.put(free);
      if (heldBytes <= mostBytes) {
        return;
      }
      Thread.sleep(2);
    }
  }
}
