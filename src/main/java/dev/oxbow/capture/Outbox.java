package dev.oxbow.capture;

import dev.oxbow.bson.Key;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.Event;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Step;
import dev.oxbow.flow.StepQueue;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;

/**
 * Gathers steps and newly dirty keys, and sends them on in bulk. The keys always go first, so no
 * checkpoint can pass a dropped change before its key is on record.
 */
final class Outbox {
  private static final int FULL_BYTES = 1 << 20;
  private static final Duration KEYS_MAY_WAIT = Duration.ofMillis(250);

  private final StepQueue queue;
  private final DirtyKeys dirty;
  private final List<Step> steps = new ArrayList<>();
  private final List<Step> sealed = new ArrayList<>();
  private final Set<Key> changedKeys = new HashSet<>();
  private final Map<UUID, List<Key>> newlyDirty = new HashMap<>();

  /** How many of the steps have their keys there. They are added only when it matters. */
  private int looked;

  private long bytes;
  private long sentAtNanos = System.nanoTime();
  private Position sent;
  private Position position;

  Outbox(StepQueue queue, DirtyKeys dirty, Position start) {
    this.queue = queue;
    this.dirty = dirty;
    this.sent = start;
    this.position = start;
  }

  Position position() {
    return position;
  }

  /** Moves on, past a change that must already have been added or marked dirty. */
  void pass(Position reached) throws InterruptedException {
    boolean closesTransaction =
        reached.isBetweenTransactions()
            && !(steps.isEmpty() ? sent : steps.getLast().position()).isBetweenTransactions();
    position = reached;
    if (closesTransaction) {
      add(reached, new Marker.Passed());
    } else if (bytes >= FULL_BYTES) {
      flush();
    }
  }

  void add(Position reached, Event event) throws InterruptedException {
    var step = new Step(reached, event);
    steps.add(step);

    bytes += step.bytes();
    position = reached;
    if (bytes >= FULL_BYTES) {
      flush();
    }
  }

  void markDirty(UUID collection, Key key) {
    if (dirty.add(collection, key)) {
      // The key's earlier changes go first, so that the target can tell that they are outdated.
      if (hasChangeOf(key)) {
        seal();
      }
      newlyDirty.computeIfAbsent(collection, _ -> new ArrayList<>()).add(key);
      bytes += key.size() + 40L;
    }
  }

  private boolean hasChangeOf(Key key) {
    for (; looked < steps.size(); looked++) {
      if (steps.get(looked).event() instanceof Change change) {
        changedKeys.add(change.key());
      }
    }
    return changedKeys.contains(key);
  }

  /**
   * Sends what there is, unless that is only dirty keys, which are cheaper to store many at a time.
   */
  void flushIfDue() throws InterruptedException {
    if (!steps.isEmpty()
        || !sealed.isEmpty()
        || newlyDirty.isEmpty()
        || System.nanoTime() - sentAtNanos > KEYS_MAY_WAIT.toNanos()) {
      flush();
    }
  }

  /** Fixes the order of what there is: whatever comes later, dirty keys too, goes after it. */
  void seal() {
    newlyDirty.forEach((collection, keys) -> {
      for (Marker.Dirty group : Marker.Dirty.of(collection, keys)) {
        dirty.addGroup(group);
        sealed.add(new Step(sent, group));
      }
    });
    sealed.addAll(steps);
    if (position.isAfter(steps.isEmpty() ? sent : steps.getLast().position())) {
      sealed.add(new Step(position, new Marker.Passed()));
    }
    newlyDirty.clear();
    steps.clear();
    changedKeys.clear();
    looked = 0;
    sent = position;
  }

  void flush() throws InterruptedException {
    seal();
    if (!sealed.isEmpty()) {
      queue.put(sealed);
    }
    sealed.clear();
    bytes = 0;
    sentAtNanos = System.nanoTime();
  }
}
