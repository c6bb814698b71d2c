package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Range;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.mongo.Commands;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/**
 * One collection on the target, and what has been committed about it. Only the applier's threads
 * change the record.
 */
public final class TargetCollection {
  /**
   * Copy batches and index builds share this lock. DDL that would change the name or an index under
   * them takes it.
   */
  final ReadWriteLock ddlLock = new ReentrantReadWriteLock();

  /**
   * Keys whose documents did not fit a delta. Further deltas are on their way, and must not be
   * tried on them.
   */
  final Set<Key> unfit = ConcurrentHashMap.newKeySet();

  final AtomicLong copiedDocuments = new AtomicLong();
  final AtomicLong finishedRanges = new AtomicLong();
  final AtomicLong appliedChanges = new AtomicLong();
  volatile long expectedDocuments;
  volatile CollectionRecord record;
  volatile List<Range> ranges;
  volatile boolean dropped;

  /** The indexes that this run has seen the target to have. */
  volatile @Nullable List<Doc> builtIndexes;

  private final Map<UUID, Integer> dirtyGroups = new ConcurrentHashMap<>();
  private final AtomicLong dirtyKeys = new AtomicLong();

  TargetCollection(CollectionRecord record, List<Range> ranges) {
    this.record = record;
    this.ranges = ranges;
    finishedRanges.set(ranges.stream().filter(Range::done).count());
    copiedDocuments.set(ranges.stream().mapToLong(Range::documents).sum());
  }

  public CollectionSpec spec() {
    return record.spec();
  }

  public CollectionRecord.Stage stage() {
    return record.stage();
  }

  public boolean hasBegunCopy() {
    return !ranges.isEmpty();
  }

  /** Whether the copy has read everything, though the stream may not have passed its last read. */
  public boolean hasFinishedRanges() {
    return hasBegunCopy() && finishedRanges.get() == ranges.size();
  }

  public long copiedDocuments() {
    return copiedDocuments.get();
  }

  /** An estimate until the copy is done. */
  public long totalDocuments() {
    return stage() == CollectionRecord.Stage.COPYING
        ? Math.max(expectedDocuments, copiedDocuments())
        : copiedDocuments();
  }

  /** In this run. */
  public long appliedChanges() {
    return appliedChanges.get();
  }

  public long dirtyKeys() {
    return dirtyKeys.get();
  }

  /** Whether its documents are the source's at the checkpoint. */
  public boolean isConsistent() {
    return stage() == CollectionRecord.Stage.COPIED && dirtyGroups.isEmpty();
  }

  public boolean isIndexed() {
    List<Doc> wanted = spec().indexes();
    return wanted.equals(builtIndexes) || wanted.stream().allMatch(CollectionSpec::isIdIndex);
  }

  void addDirty(Marker.Dirty group) {
    if (dirtyGroups.put(group.id(), group.keys().size()) == null) {
      dirtyKeys.addAndGet(group.keys().size());
    }
  }

  void removeDirty(Marker.Settled group) {
    dirtyKeys.addAndGet(-Objects.requireNonNullElse(dirtyGroups.remove(group.id()), 0));
  }

  String database() {
    return spec().namespace().database();
  }

  String name() {
    return spec().namespace().collection();
  }

  UUID uuid() {
    return Objects.requireNonNull(record.targetUuid(), "not yet on the target");
  }

  /** A command on this collection, which fails if the name has come to mean another. */
  DocBuilder command(String command) {
    return guarded(Doc.builder().put(command, name()));
  }

  DocBuilder guarded(DocBuilder command) {
    return command.put("collectionUUID", uuid());
  }

  DocBuilder insert(List<Doc> documents) {
    return verbatim(Commands.insert(name(), documents), documents);
  }

  /** A write that stores these documents as they are. */
  DocBuilder verbatim(DocBuilder write, List<Doc> documents) {
    guarded(write).put("bypassDocumentValidation", true);
    // Sent only when needed: a server too old for the option then refuses, rather than stamp in the
    // current time.
    return documents.stream().anyMatch(TargetCollection::hasEmptyTimestamp)
        ? write.put("bypassEmptyTsReplacement", true)
        : write;
  }

  private static boolean hasEmptyTimestamp(Doc document) {
    for (Field field : document) {
      if (field.type() == BsonType.TIMESTAMP && field.asLong() == 0) {
        return true;
      }
    }
    return false;
  }
}
