package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Range;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.mongo.Capability;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import dev.oxbow.mongo.Side;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicLong;
import java.util.concurrent.locks.ReadWriteLock;
import java.util.concurrent.locks.ReentrantReadWriteLock;
import java.util.function.Consumer;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/**
 * One collection on the target, and what has been committed about it. Only the applier's threads
 * change the record.
 */
public final class TargetCollection {
  static final String KEEPS_TIMESTAMPS = "bypassEmptyTsReplacement";

  private static final Duration CONFIRM_EVERY = Duration.ofSeconds(1);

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
  private final Tally applied = new Tally();

  /** In a lead: the keys that its lanes have dirty. */
  volatile long dirtyInLanes;

  volatile long expectedDocuments;

  /** The mean of those last fetched for a patch; zero before any. */
  volatile int documentBytes;

  volatile CollectionRecord record;
  volatile List<Range> ranges;
  volatile boolean dropped;

  /** The indexes that this run has seen the target to have. */
  volatile @Nullable List<Doc> builtIndexes;

  private final Map<UUID, Integer> dirtyGroups = new ConcurrentHashMap<>();
  private final AtomicLong dirtyKeys = new AtomicLong();

  private final Deployment target;
  private volatile long confirmedAtNanos = System.nanoTime() - CONFIRM_EVERY.toNanos();

  TargetCollection(Deployment target, CollectionRecord record, List<Range> ranges) {
    this.target = target;
    this.record = record;
    this.ranges = ranges;
    count(ranges);
  }

  void count(List<Range> saved) {
    finishedRanges.set(saved.stream().filter(Range::done).count());
    copiedDocuments.set(saved.stream().mapToLong(Range::documents).sum());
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
    return stage().readsSource()
        ? Math.max(expectedDocuments, copiedDocuments())
        : copiedDocuments();
  }

  /** In this run. */
  public Tally applied() {
    return applied;
  }

  public long dirtyKeys() {
    return dirtyKeys.get() + dirtyInLanes;
  }

  /** Whether its documents are the source's at the checkpoint. */
  public boolean isConsistent() {
    return stage() == CollectionRecord.Stage.COPIED && dirtyGroups.isEmpty() && dirtyInLanes == 0;
  }

  public boolean isIndexed() {
    List<Doc> wanted = spec().indexes();
    return wanted.equals(builtIndexes)
        || (wanted.stream().allMatch(CollectionSpec::isIdIndex) && !Expiry.concerns(spec()));
  }

  boolean isMerged() {
    return record.origin() == CollectionRecord.Origin.MERGED;
  }

  /** Whether its writes go outside the transaction that moves the checkpoint. */
  boolean isLoose() {
    return !spec().takesTransactions() || target.server().isStandalone();
  }

  /** Before 6.0, only a capped collection's own eviction takes a document out of it. */
  boolean refusesDeletes() {
    return isCapped() && !target.server().isAtLeast(Release.V6_0);
  }

  /** On the target. */
  boolean isCapped() {
    return spec().isCapped() && target.server().can(Capability.CAPPED_COLLECTIONS);
  }

  /**
   * Whether a document's shard depends on more than its {@code _id}, so that it cannot be replaced
   * in place.
   */
  boolean isShardedByContent() {
    return target.server().isSharded() && !spec().shardKey().without("_id").build().isEmpty();
  }

  /** See {@link Overwrites}. A collation would decide which ids they take as equal. */
  boolean takesOverwrites() {
    return target.server().capabilities().stock()
        && target.server().isAtLeast(Release.V6_0)
        && !isLoose()
        && !spec().options().has("collation");
  }

  /** See {@link Bulk}. */
  boolean takesBulk() {
    return target.server().capabilities().stock()
        && target.server().isAtLeast(Release.V8_0)
        && target.server().kind() == Server.Kind.REPLICA_SET
        && !isLoose()
        && isGuarded();
  }

  boolean isGuarded() {
    return target.server().guards(spec());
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

  /** Where its documents and indexes are. */
  Namespace storage() {
    return spec().storage(spec().namespace());
  }

  String name() {
    return storage().collection();
  }

  UUID uuid() {
    return Objects.requireNonNull(record.targetUuid(), "not yet on the target");
  }

  /** A command on this collection, which fails if the name has come to mean another. */
  DocBuilder command(String command) {
    return guarded(Doc.builder().put(command, name()));
  }

  /** Where the server cannot check the UUID, it is checked here, at least every second. */
  DocBuilder guarded(DocBuilder command) {
    if (isGuarded()) {
      return command.put("collectionUUID", uuid());
    }
    if (System.nanoTime() - confirmedAtNanos >= CONFIRM_EVERY.toNanos()) {
      confirm();
    }
    return command;
  }

  void confirm() {
    long asked = System.nanoTime();
    if (new Catalog(target)
        .find(spec().namespace())
        .filter(entry -> entry.uuid().equals(uuid()))
        .isEmpty()) {
      throw TargetCatalog.tamperedWith(spec().namespace());
    }
    confirmedAtNanos = asked;
  }

  /** The keys, as the target spells them, of its documents that have one of these. */
  Set<Key> present(Session session, Collection<Key> keys) {
    var present = new HashSet<Key>();
    for (List<Key> batch : Batches.split(keys, Key::size)) {
      Doc find =
          command("find")
              .put("filter", Key.anyOf(batch))
              .put("projection", Doc.json("{_id: 1}"))
              .put("batchSize", Integer.MAX_VALUE)
              .build();
      try (Cursor cursor = session.open(database(), find)) {
        while (!cursor.isExhausted()) {
          cursor.next().forEach(found -> present.add(found.id()));
        }
      }
    }
    return present;
  }

  /** Names the document that a failed write is about, where the error lets that be known. */
  RuntimeException explain(List<Doc> documents, ServerError failed) {
    if (failed.isPassing() || failed.isWrongCollection()) {
      return failed;
    }
    Field index = failed.details().find("index");
    // Whatever a router shows under these ids has been deleted first.
    if (isShardedByContent()
        && failed.details().child("keyPattern").names().equals(List.of("_id"))) {
      return new Setback(
          "a shard of the target has an orphan of "
              + spec().namespace()
              + " in the way of a document with the same _id, until it has cleaned up after a"
              + " chunk's move");
    }
    if (index != null) {
      return cannotStore(
          documents.get(index.asInt()),
          String.valueOf(failed.getMessage()),
          failed.code() == ServerError.DUPLICATE_KEY
              ? "The document that holds the value did not come from this source, or the index did"
                  + " not. Remove it from the target"
              : "Put that right on the target, or change the document on the source and add"
                  + " --refresh");
    }
    return documents.stream()
        .filter(document ->
            hasEmptyTimestamp(document)
                && String.valueOf(failed.getMessage()).contains(KEEPS_TIMESTAMPS))
        .findFirst()
        .<RuntimeException>map(document ->
            cannotStore(
                document,
                "the target would turn its Timestamp(0, 0) into the current time",
                "Upgrade the target to the latest release of 5.0 or later"))
        .orElse(failed);
  }

  private Halt cannotStore(Doc document, String cause, String remedy) {
    return new Halt(
        "The document "
            + document.id()
            + " of "
            + spec().namespace()
            + " cannot be stored: "
            + cause
            + ". "
            + remedy
            + ", then run the same command again.");
  }

  /** Does some work of its copy, which no DDL comes between. After its drop there is none to do. */
  void whileItStays(Crew.Task work) throws InterruptedException {
    ddlLock.readLock().lockInterruptibly();
    try {
      if (!dropped) {
        work.run();
      }
    } catch (ServerError | Halt failed) {
      if (!dropped) {
        throw failed;
      }
    } finally {
      ddlLock.readLock().unlock();
    }
  }

  /**
   * Inserts copied documents, and returns the reply.
   *
   * @param taken is shown those whose key or unique value the target has already
   */
  Doc load(List<Doc> documents, Doc writeConcern, Consumer<List<Doc>> taken) {
    try {
      Doc reply =
          target.attempt(
              database(),
              insert(documents).put("ordered", false).put("writeConcern", writeConcern).build());
      var refused = new ArrayList<Doc>();
      for (Doc error : reply.docs("writeErrors")) {
        if (error.number("code") != ServerError.DUPLICATE_KEY) {
          throw ServerError.of(Side.TARGET, "insert", error);
        }
        refused.add(documents.get(error.get("index").asInt()));
      }
      if (!refused.isEmpty()) {
        taken.accept(refused);
      }
      return reply;
    } catch (ServerError failed) {
      throw explain(documents, failed);
    }
  }

  DocBuilder insert(List<Doc> documents) {
    return verbatim(Commands.insert(name(), documents), documents);
  }

  /** A write that stores these documents as they are. */
  DocBuilder verbatim(DocBuilder write, List<Doc> documents) {
    guarded(write);
    // Buckets have no validator but the server's own, which new servers do not let anyone bypass.
    if (!spec().isTimeSeries()) {
      write.put("bypassDocumentValidation", true);
    }
    // Sent only when needed: a server too old for the option then refuses, rather than stamp in the
    // current time.
    return documents.stream().anyMatch(TargetCollection::hasEmptyTimestamp)
        ? write.put(KEEPS_TIMESTAMPS, true)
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
