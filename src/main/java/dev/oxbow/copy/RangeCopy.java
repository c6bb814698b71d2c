package dev.oxbow.copy;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.capture.Throttle;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Range;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Reshaper;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Copies one range, and saves how far it has come as it goes. */
final class RangeCopy {
  private static final Duration SAVE_EVERY = Duration.ofSeconds(2);
  private static final Duration RETRY_AFTER = Duration.ofMillis(200);
  private static final Doc ID_INDEX = Doc.json("{_id: 1}");

  /** CursorNotFound, CappedPositionLost and QueryPlanKilled. */
  private static final Set<Integer> CURSOR_LOST = Set.of(ServerError.CURSOR_NOT_FOUND, 136, 175);

  private final Scan scan;
  private final Reshaper reshaper;
  private final ReplyBudget budget;
  private final Throttle throttle;
  private final CopyTarget.RangeWriter writer;

  private final Semaphore idleWorkers;

  /** They write the batches that the progress has passed, so a save waits for them. */
  private final Crew helpers = new Crew();

  private Range progress;

  /**
   * Whether a router passes on its shards' documents as they come. To merge them by {@code _id}
   * more than doubles the shards' work, but gives a place to resume at.
   */
  private boolean unmerged;

  private Repeats repeats = new Repeats.Adjacent(null);
  private long savedAtNanos = System.nanoTime();

  RangeCopy(
      Scan scan,
      ReplyBudget budget,
      Throttle throttle,
      Semaphore idleWorkers,
      int index,
      Range range) {
    this.idleWorkers = idleWorkers;
    this.scan = scan;
    this.reshaper = scan.reshaper();
    this.budget = budget;
    this.throttle = throttle;
    this.writer = scan.target().writer(index, range);
    this.progress = range;
  }

  private long expectedDocuments() {
    return scan.size().documents() / scan.target().ranges().size();
  }

  private Doc batchSize() {
    long bytes = scan.averageDocumentBytes();
    return Doc.builder()
        .put(
            "batchSize",
            Math.clamp(
                Math.min(Batches.MAX_BYTES / bytes, throttle.mostAtOnce(bytes)),
                1,
                Batches.MAX_ITEMS))
        .build();
  }

  /**
   * Returns when the range is done, or the collection has left the job.
   *
   * @param keepsPlace whether its progress must be saved even where that is dear
   */
  void run(boolean keepsPlace) throws InterruptedException {
    unmerged =
        !keepsPlace
            && scan.source().server().isSharded()
            && writer.takesAnyOrder()
            && progress.last() == null
            && expectedDocuments() <= Repeats.Anywhere.MOST_IDS;
    try (helpers) {
      readUnderAnyName();
      helpers.await();
    }
  }

  private void readUnderAnyName() throws InterruptedException {
    String name = scan.name().collection();
    while (!scan.target().isDropped()) {
      try {
        read(name);
        return;
      } catch (ServerError failed) {
        if (failed.side() != Side.SOURCE
            || !(failed.isWrongCollection() || CURSOR_LOST.contains(failed.code()))) {
          throw failed;
        }
        if (unmerged && progress.ordered()) {
          unmerged = false;
          progress = Range.between(progress.min(), progress.max());
        }
        String renamed = failed.actualCollection();
        if (renamed != null) {
          name = renamed;
        } else {
          // A vanished collection is not a finished one: only the stream can confirm its drop.
          Thread.sleep(RETRY_AFTER);
        }
      }
    }
  }

  private void read(String name) throws InterruptedException {
    repeats =
        unmerged
            ? new Repeats.Anywhere(expectedDocuments())
            : new Repeats.Adjacent(progress.last());
    if (progress.ordered()) {
      readInOrder(name);
    } else {
      progress = Range.unordered();
      copyAll(find(name, Doc.EMPTY));
    }
    if (!scan.target().isDropped()) {
      save(progress.finished());
    }
  }

  /** Index bounds cross BSON types, where {@code $gt} would stay within one. */
  private void readInOrder(String name) throws InterruptedException {
    Key last = onSource(progress.last());
    Key min = last != null ? last : onSource(progress.min());
    Key max = onSource(progress.max());
    if (!Key.LAST.equals(min)) {
      // On a sharded source the last key is read again, as another shard may hold it too.
      boolean sharded = scan.source().server().isSharded();
      Doc notAgain =
          last == null || sharded ? Doc.EMPTY : Doc.builder().begin("_id").put("$ne", last).build();
      copyAll(
          find(name, notAgain)
              .put("hint", ID_INDEX)
              .put("sort", sharded && !unmerged ? ID_INDEX : null)
              .put("min", min == null ? null : min.toDoc())
              .put("max", max == null ? null : max.toDoc()));
    }
    // A scan with only a lower bound ends just before the one id that sorts last.
    if (min != null && max == null && !Key.LAST.equals(last)) {
      copyAll(find(name, Key.LAST.toDoc()));
    }
  }

  private @Nullable Key onSource(@Nullable Key stored) {
    return stored == null ? null : reshaper.toSource(stored);
  }

  private DocBuilder find(String name, Doc condition) {
    return Commands.find(name, reshaper.narrow(condition)).addAll(batchSize());
  }

  private void copyAll(DocBuilder find) throws InterruptedException {
    try (Session session = scan.source().openSession();
        Cursor cursor = session.open(scan.name().database(), scan.guarded(find))) {
      while (!cursor.isExhausted() && !scan.target().isDropped()) {
        throttle.pay(copyBatch(cursor), cursor.batchBytes());
        if (System.nanoTime() - savedAtNanos > SAVE_EVERY.toNanos()
            && !cursor.isExhausted()
            && progress.ordered()
            && !unmerged) {
          save(progress);
        }
      }
    }
  }

  private void save(Range reached) throws InterruptedException {
    helpers.await();
    writer.save(reached);
    savedAtNanos = System.nanoTime();
  }

  private int copyBatch(Cursor cursor) throws InterruptedException {
    var _ = helpers.await(Duration.ZERO);
    try (var room = budget.reserve()) {
      List<Doc> read = cursor.next(batchSize());
      room.shrinkTo(cursor.batchBytes());
      if (!read.isEmpty()) {
        List<Doc> documents = read.stream().map(reshaper::apply).toList();
        if (scan.source().server().isSharded()) {
          scan.target()
              .doubt(documents.stream().map(Doc::id).filter(repeats).collect(Collectors.toSet()));
        }
        if (writer.takesAnyOrder()
            && !cursor.isExhausted()
            && idleWorkers.tryAcquire(0, TimeUnit.SECONDS)) {
          handOver(documents, room.passOn());
        } else {
          writer.write(documents);
        }
        progress = progress.through(documents.getLast().id(), documents.size());
      }
      return read.size();
    }
  }

  private void handOver(List<Doc> documents, ReplyBudget.Reservation room) {
    helpers.start(() -> {
      try (room) {
        writer.write(documents);
      } finally {
        idleWorkers.release();
      }
    });
  }
}
