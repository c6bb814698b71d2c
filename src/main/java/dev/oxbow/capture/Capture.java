package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Session;
import dev.oxbow.select.Selection;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/**
 * Follows the oplog, and decides for each change whether it goes to the target, makes its key dirty
 * or is dropped.
 */
public final class Capture implements AutoCloseable {
  /** Bounds how long a finished copy or a drifted key waits to be noticed on an idle source. */
  private static final Doc WAIT_FOR_ENTRIES = Doc.json("{maxTimeMS: 100}");

  /**
   * How to follow.
   *
   * @param surveyedAt the tracked collections already reflect the DDL up to this time
   * @param until the last timestamp to pass on
   * @param scratch a file for the index of dirty keys
   */
  public record Settings(
      Selection selection, Position start, long surveyedAt, long until, Path scratch) {}

  private final Deployment source;
  private final Settings settings;
  private final Oplog oplog;
  private final SourceModel model;
  private final DirtyKeys dirty;
  private final Outbox outbox;
  private final Settler settler;
  private final Unpacker unpacker;

  /** No change after this time has been dropped. It is set before an entry is looked at. */
  private volatile long seen;

  public Capture(Deployment source, Settings settings, StepQueue queue) {
    this.source = source;
    this.settings = settings;
    oplog = new Oplog(source);
    model = new SourceModel(settings.selection, new Survey(source, settings.selection));
    dirty = new DirtyKeys(settings.scratch);
    outbox = new Outbox(queue, dirty, settings.start);
    settler = new Settler(model, dirty, new Refetcher(source), outbox, oplog.newest());
    unpacker = new Unpacker(oplog, this::accept);
    seen = settings.start.timestamp();
  }

  /** Before {@link #run}: a collection that the job has. */
  public void track(CollectionSpec spec, Standing standing) {
    model.track(spec, standing);
  }

  /** Before {@link #run}: keys that an earlier run left dirty. */
  public void restore(Marker.Dirty group) {
    dirty.addWithKeys(group);
  }

  /**
   * From now on the collection's changes make their keys dirty. Returns the time that its copy must
   * cover.
   */
  public long beginCopy(UUID collection) {
    SourceModel.Tracked tracked = model.withId(collection);
    if (tracked != null) {
      tracked.standing = Standing.COPYING;
    }
    return Math.max(seen, settings.surveyedAt);
  }

  /** Someone else has copied the collection, at some time before the job began. */
  public void adopt(UUID collection) {
    settler.copyFinished(collection, settings.surveyedAt);
  }

  /** The collection's copy has done its last read. */
  public void endCopy(UUID collection) {
    settler.copyFinished(collection, oplog.newest());
  }

  /**
   * The target found that these documents are not what their changes expect, and has them on record
   * as dirty.
   */
  public void drifted(Marker.Dirty group) {
    settler.drifted(group);
  }

  /** Returns only at the time to end. */
  public void run() throws InterruptedException {
    long start = settings.start.timestamp();
    oplog.requireHistoryFrom(start);
    try (Session session = source.openSession();
        Cursor tail = oplog.tail(session, start)) {
      List<Doc> entries = tail.next();
      if (entries.isEmpty() || tail.isExhausted()) {
        throw new Setback("the source closed the oplog cursor");
      } else if (entries.getFirst().get("ts").asLong() != start) {
        throw oplog.lost(start);
      }
      while (follow(entries)) {
        entries = List.of();
        settleWhileIdle();
        outbox.flushIfDue();
        if (tail.isExhausted()) {
          throw new Setback("the source closed the oplog cursor");
        }
        entries = tail.next(WAIT_FOR_ENTRIES);
      }
    }
    settler.releaseThrough(settings.until);
    outbox.add(outbox.position(), new Marker.Ended());
    outbox.flush();
  }

  /** Says whether there can be more to follow. */
  private boolean follow(List<Doc> entries) throws InterruptedException {
    for (Doc raw : entries) {
      Operation entry = Operation.of(raw);
      long timestamp = entry.timestamp();
      if (timestamp > settings.until) {
        return false;
      }
      if (!settings.start.covers(timestamp)) {
        settler.releaseThrough(timestamp - 1);
        seen = timestamp;
        unpacker.unpack(entry);
        outbox.pass(Position.after(timestamp));
      }
    }
    return !outbox.position().covers(settings.until);
  }

  /** Settles keys until one read lies ahead of the stream, which on a busy source is the first. */
  private void settleWhileIdle() throws InterruptedException {
    do {
      settler.releaseThrough(outbox.position().timestamp());
    } while (!settler.isHolding() && settler.readMore());
  }

  private void accept(Operation operation, Position position, long visibleFrom)
      throws InterruptedException {
    if (!position.isAfter(settings.start)) {
      return;
    }
    boolean surveyed = position.timestamp() <= settings.surveyedAt;
    switch (operation.kind()) {
      // Notes, and the storage engine's own containers.
      case "n", "ci", "cu", "cd" -> {}
      case "c" -> {
        Optional<Ddl> ddl = surveyed ? Optional.empty() : model.follow(operation);
        if (ddl.isPresent()) {
          outbox.add(position, ddl.get());
          outbox.flush();
        }
      }
      default -> {
        SourceModel.Tracked subject = model.subjectOf(operation);
        if (subject != null) {
          write(subject, operation, position, visibleFrom);
        } else if (!surveyed) {
          model.rejectUntracked(operation);
        }
      }
    }
  }

  private void write(
      SourceModel.Tracked subject, Operation operation, Position position, long visibleFrom)
      throws InterruptedException {
    Standing standing = subject.standing;
    if (standing == Standing.WAITING) {
      return;
    }
    UUID collection = subject.spec.id();
    Key key = (operation.kind().equals("u") ? operation.detail() : operation.body()).id();
    if (standing == Standing.COPYING) {
      outbox.markDirty(collection, key);
    } else if (!dirty.contains(collection, key)) {
      boolean mayBeThereAlready =
          visibleFrom < position.timestamp() && settler.mayHaveSeen(visibleFrom);
      Optional<Change> change =
          mayBeThereAlready ? Optional.empty() : changeOf(collection, key, operation);
      if (change.isPresent()) {
        outbox.add(position, change.get());
      } else {
        // The key's earlier changes go first, so that the target can tell that they are outdated.
        outbox.flush();
        outbox.markDirty(collection, key);
      }
    }
  }

  /** Nothing, if the change is best had by reading the document again. */
  private static Optional<Change> changeOf(UUID collection, Key key, Operation operation) {
    Doc body = operation.body();
    return switch (operation.kind()) {
      case "i" -> Optional.of(new Change.Insert(collection, key, body.detach()));
      case "d" -> Optional.of(new Change.Delete(collection, key));
      case "u" -> {
        // An update can respell an id, as from 6 to 6.0, and later changes then come under the new
        // key.
        if (body.has("_id")) {
          yield body.id().equals(key)
              ? Optional.of(new Change.Replace(collection, key, body.detach()))
              : Optional.empty();
        }
        Doc diff = body.child("diff");
        boolean usable =
            body.has("diff")
                && !diff.has("s_id")
                && !diff.child("u").has("_id")
                && !diff.child("i").has("_id");
        yield usable
            ? Optional.of(new Change.Delta(collection, key, diff.detach()))
            : Optional.empty();
      }
      default -> throw SourceModel.unknown(operation);
    };
  }

  @Override
  public void close() {
    dirty.close();
  }
}
