package dev.oxbow.capture;

import dev.oxbow.bson.Key;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.Marker;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Queue;
import java.util.UUID;
import java.util.concurrent.ConcurrentLinkedQueue;

/**
 * Makes dirty keys clean. It reads them from the source, holds the result until the stream reaches
 * the time of that read, and puts it into the stream exactly there. So the changes before it were
 * dropped, those after it fit, and nothing has to be remembered about a key once it is clean.
 */
final class Settler {
  private static final int MOST_HELD_BYTES = 4 << 20;
  private static final int MOST_HELD_READS = 100;

  private record FinishedCopy(UUID collection, long lastRead) {}

  private final SourceModel model;
  private final DirtyKeys dirty;
  private final Refetcher refetcher;
  private final Outbox outbox;
  private final Deque<Refetcher.Read> held = new ArrayDeque<>();
  private final Queue<FinishedCopy> finishedCopies = new ConcurrentLinkedQueue<>();
  private final Queue<Marker.Dirty> drift = new ConcurrentLinkedQueue<>();

  /** No read so far, in this run or an earlier one, showed anything later. */
  private long lastRead;

  Settler(SourceModel model, DirtyKeys dirty, Refetcher refetcher, Outbox outbox, long lastRead) {
    this.model = model;
    this.dirty = dirty;
    this.refetcher = refetcher;
    this.outbox = outbox;
    this.lastRead = lastRead;
  }

  /** May be called from any thread. */
  void copyFinished(UUID collection, long lastCopyRead) {
    finishedCopies.add(new FinishedCopy(collection, lastCopyRead));
  }

  /** May be called from any thread. */
  void drifted(Marker.Dirty group) {
    drift.add(group);
  }

  /** Whether a read may have shown what became visible at this time. */
  boolean mayHaveSeen(long timestamp) {
    return timestamp <= lastRead;
  }

  /** Starts on more keys, unless some are still held. Says whether it did. */
  boolean readMore() throws InterruptedException {
    for (Marker.Dirty group; (group = drift.poll()) != null; ) {
      if (model.withId(group.collection()) != null) {
        dirty.addWithKeys(group);
      }
    }
    if (!held.isEmpty()) {
      return false;
    }
    long bytes = 0;
    for (UUID collection : dirty.collections()) {
      SourceModel.Tracked tracked = model.withId(collection);
      if (tracked == null) {
        outbox.flush();
        dirty.forget(collection);
      } else if (tracked.standing == Standing.COPIED) {
        outbox.flush();
        bytes += read(tracked);
        if (bytes >= MOST_HELD_BYTES || held.size() >= MOST_HELD_READS) {
          break;
        }
      }
    }
    return !held.isEmpty();
  }

  private int read(SourceModel.Tracked tracked) throws InterruptedException {
    UUID collection = tracked.spec.id();
    List<Key> keys = dirty.oldest(collection, refetcher.keysPerRead());
    if (keys.isEmpty()) {
      reportSettled(collection);
      return 0;
    }
    long notBefore = Math.max(lastRead, outbox.position().timestamp());
    Refetcher.Read read = refetcher.read(tracked.spec, keys, notBefore).orElse(null);
    if (read == null) {
      return 0;
    }
    lastRead = read.timestamp();
    held.add(read);
    return read.bytes();
  }

  boolean isHolding() {
    return !held.isEmpty();
  }

  /**
   * Sends what was waiting for the stream to reach this time. The stream must have nothing more up
   * to it.
   */
  void releaseThrough(long timestamp) throws InterruptedException {
    for (FinishedCopy copy;
        (copy = finishedCopies.peek()) != null && copy.lastRead <= timestamp; ) {
      finishedCopies.remove();
      lastRead = Math.max(lastRead, copy.lastRead);
      SourceModel.Tracked tracked = model.withId(copy.collection);
      if (tracked != null) {
        tracked.standing = Standing.COPIED;
        outbox.add(outbox.position(), new Marker.Copied(copy.collection));
      }
    }
    while (!held.isEmpty() && held.getFirst().timestamp() <= timestamp) {
      Refetcher.Read read = held.removeFirst();
      if (model.withId(read.collection()) != null) {
        outbox.flush();
        for (Change.Refetched result : read.results()) {
          dirty.remove(read.collection(), result.key());
          outbox.add(outbox.position(), result);
        }
        reportSettled(read.collection());
        // Keys that turn dirty later must not get ahead of these results.
        outbox.flush();
      }
    }
  }

  private void reportSettled(UUID collection) throws InterruptedException {
    for (Marker.Settled settled : dirty.takeSettled(collection)) {
      outbox.add(outbox.position(), settled);
    }
  }
}
