package dev.oxbow.copy;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Range;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Copies one range in the order of the {@code _id} index, and saves how far it has come as it goes.
 */
final class RangeCopy {
  private static final Duration SAVE_EVERY = Duration.ofSeconds(2);
  private static final Duration RETRY_AFTER = Duration.ofMillis(200);
  private static final Doc ID_INDEX = Doc.json("{_id: 1}");
  private static final Key MAX_KEY = Doc.json("{_id: {$maxKey: 1}}").id();
  private static final int QUERY_PLAN_KILLED = 175;
  private static final int CURSOR_NOT_FOUND = 43;

  /**
   * What the ranges of one collection share.
   *
   * @param mustCover the time that no read may be older than
   */
  record Scan(CopyTarget target, long mustCover, long averageDocumentBytes) {}

  private final Deployment source;
  private final ReplyBudget budget;
  private final Scan scan;
  private final CopyTarget.RangeWriter writer;
  private final Doc batchSize;
  private Range progress;
  private long savedAtNanos = System.nanoTime();

  RangeCopy(Deployment source, ReplyBudget budget, Scan scan, int index, Range range) {
    this.source = source;
    this.budget = budget;
    this.scan = scan;
    this.writer = scan.target.writer(index);
    this.progress = range;
    long fitting = Batches.MAX_BYTES / Math.max(1, scan.averageDocumentBytes);
    this.batchSize =
        Doc.builder().put("batchSize", Math.clamp(fitting, 1, Batches.MAX_ITEMS)).build();
  }

  /** Returns when the range is done, or the collection has left the job. */
  void run() throws InterruptedException {
    String name = scan.target.spec().namespace().collection();
    while (!scan.target.isDropped()) {
      try {
        read(name);
        return;
      } catch (ServerError failed) {
        boolean cursorLost =
            failed.code() == QUERY_PLAN_KILLED || failed.code() == CURSOR_NOT_FOUND;
        if (failed.side() != source.side() || !(failed.isWrongCollection() || cursorLost)) {
          throw failed;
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
    Key last = progress.last();
    Key min = last != null ? last : progress.min();
    if (!MAX_KEY.equals(min)) {
      copyAll(between(find(name), min, last));
    }
    // A scan with only a lower bound ends just before the one id that sorts last.
    if (min != null && progress.max() == null && !MAX_KEY.equals(last)) {
      copyAll(find(name).put("filter", MAX_KEY.toDoc()).build());
    }
    if (!scan.target.isDropped()) {
      writer.save(progress.finished());
    }
  }

  private void copyAll(Doc find) throws InterruptedException {
    try (Session session = source.openSession();
        Cursor cursor = session.open(scan.target.spec().namespace().database(), find)) {
      while (!cursor.isExhausted() && !scan.target.isDropped()) {
        copyBatch(cursor);
        if (System.nanoTime() - savedAtNanos > SAVE_EVERY.toNanos() && !cursor.isExhausted()) {
          writer.save(progress);
          savedAtNanos = System.nanoTime();
        }
      }
    }
  }

  private void copyBatch(Cursor cursor) throws InterruptedException {
    try (var room = budget.reserve()) {
      List<Doc> documents = cursor.next(batchSize);
      room.shrinkTo(cursor.batchBytes());
      if (!documents.isEmpty()) {
        writer.write(documents);
        progress = progress.through(documents.getLast().id(), documents.size());
      }
    }
  }

  private DocBuilder find(String name) {
    return Doc.builder()
        .put("find", name)
        .put("collectionUUID", scan.target.spec().sourceUuid())
        .put("hint", ID_INDEX)
        .addAll(batchSize)
        .put("readConcern", Deployment.readAfter("majority", scan.mustCover));
  }

  /** Index bounds cross BSON types, where {@code $gt} would stay within one. */
  private Doc between(DocBuilder find, @Nullable Key min, @Nullable Key copiedAlready) {
    if (min != null) {
      find.put("min", min.toDoc());
    }
    if (progress.max() != null) {
      find.put("max", progress.max().toDoc());
    }
    if (copiedAlready != null) {
      find.begin("filter").begin("_id").put("$ne", copiedAlready);
    }
    return find.build();
  }
}
