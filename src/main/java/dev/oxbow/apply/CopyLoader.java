package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Range;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import dev.oxbow.mongo.Side;
import java.util.ArrayList;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Loads one collection's copy with plain inserts, which cost the server half of what they do in a
 * transaction.
 *
 * <p>A document that meets another version of itself, or a unique value, on the target makes its
 * key dirty.
 */
public final class CopyLoader implements CopyTarget {
  private final Deployment target;
  private final Ledger ledger;
  private final Lease lease;
  private final TargetCollection collection;

  private final Applier.Feedback feedback;
  private final Merging merging;

  /** Only a replica set's replies show whether it may have lost writes that one member took. */
  private final boolean confirmsLater;

  public CopyLoader(
      Ledger ledger, Lease lease, TargetCollection collection, Applier.Feedback feedback) {
    this.target = ledger.target();
    this.ledger = ledger;
    this.lease = lease;
    this.collection = collection;
    this.feedback = feedback;
    this.merging = new Merging(ledger);
    this.confirmsLater = target.server().kind() == Server.Kind.REPLICA_SET;
  }

  @Override
  public CollectionSpec spec() {
    return collection.spec();
  }

  @Override
  public boolean isDropped() {
    return collection.dropped;
  }

  @Override
  public List<Range> ranges() {
    return collection.ranges;
  }

  @Override
  public void plan(List<Range> ranges) {
    try {
      ledger.planRanges(spec().id(), ranges);
    } catch (ServerError failed) {
      throw failed.code() == ServerError.DUPLICATE_KEY
          ? new Setback("an earlier run's plan for " + spec().namespace() + " arrived late")
          : failed;
    }
    collection.ranges = ranges;
  }

  @Override
  public void expect(long documents) {
    collection.expectedDocuments = documents;
  }

  @Override
  public int shards() {
    return spec().shardKey().isEmpty() ? 1 : Math.max(1, new Catalog(target).shards().size());
  }

  @Override
  public void spread(List<Doc> bounds) {
    if (!isRefreshing() && !collection.isMerged()) {
      new Sharder(target).spread(spec().namespace(), bounds, feedback.warnings());
    }
  }

  private boolean isRefreshing() {
    return collection.stage() == CollectionRecord.Stage.REFRESHING;
  }

  @Override
  public void forEachEarlier(Batch<Key> action) throws InterruptedException {
    if (!isRefreshing()) {
      return;
    }
    Doc batch = Doc.builder().put("batchSize", Batches.MAX_ITEMS).build();
    try (Session session = target.openSession();
        Cursor cursor =
            session.open(
                collection.database(),
                collection
                    .command("find")
                    .put("projection", Doc.json("{_id: 1}"))
                    .addAll(batch)
                    .build())) {
      while (!cursor.isExhausted() && !isDropped()) {
        for (List<Key> keys :
            Batches.split(
                merging.own(collection, cursor.next(batch).stream().map(Doc::id).toList()),
                Key::size)) {
          action.accept(keys);
        }
      }
    }
  }

  @Override
  public void doubt(Collection<Key> keys) {
    List<Marker.Dirty> groups = Marker.Dirty.of(spec().id(), keys);
    ledger.addDirty(groups);
    groups.forEach(collection::addDirty);
    groups.forEach(feedback.drifted());
  }

  /**
   * Of these documents, those that the target lacks. Those that it has in another version turn
   * dirty.
   */
  private List<Doc> missing(List<Doc> documents) {
    var missing = new LinkedHashMap<Key, Doc>();
    documents.forEach(document -> missing.put(document.id(), document));
    var outdated = new ArrayList<Key>();
    target.forEach(
        collection.database(),
        collection
            .command("find")
            .put("filter", Key.anyOf(missing.keySet()))
            .put("batchSize", Integer.MAX_VALUE)
            .build(),
        present -> {
          Doc wanted = missing.remove(present.id());
          if (wanted != null && !wanted.equals(present)) {
            outdated.add(present.id());
          }
        });
    doubt(outdated);
    return List.copyOf(missing.values());
  }

  @Override
  public RangeWriter writer(int range) {
    return new Writer(range);
  }

  private final class Writer implements RangeWriter {
    private final int range;

    /** The term in which the batches since the last save were taken, by one member only. */
    private @Nullable Key term;

    Writer(int range) {
      this.range = range;
    }

    @Override
    public void write(List<Doc> documents) throws InterruptedException {
      for (List<Doc> batch : Batches.split(documents, Doc::size)) {
        Lock nameStays = collection.ddlLock.readLock();
        nameStays.lockInterruptibly();
        try {
          if (!collection.dropped) {
            merging.claim(collection, batch.stream().map(Doc::id).toList());
            insert(isRefreshing() ? missing(batch) : batch);
            collection.copiedDocuments.addAndGet(batch.size());
          }
        } catch (ServerError | Halt failed) {
          if (!collection.dropped) {
            throw failed;
          }
        } finally {
          nameStays.unlock();
        }
      }
    }

    private void insert(List<Doc> batch) throws InterruptedException {
      if (batch.isEmpty()) {
        return;
      }
      Doc insert =
          collection
              .insert(batch)
              .put("ordered", false)
              .put("writeConcern", confirmsLater ? Deployment.ONE_MEMBER : Deployment.MAJORITY)
              .build();
      lease.awaitCertainty();
      try {
        Doc reply = target.attempt(collection.database(), insert);
        var refused = new ArrayList<Doc>();
        for (Doc error : reply.docs("writeErrors")) {
          if (error.number("code") != ServerError.DUPLICATE_KEY) {
            throw ServerError.of(Side.TARGET, "insert", error);
          }
          refused.add(batch.get(error.get("index").asInt()));
        }
        if (!refused.isEmpty()) {
          doubt(missing(refused).stream().map(Doc::id).toList());
        }
        if (confirmsLater) {
          requireSameTerm(reply);
        }
      } catch (ServerError failed) {
        throw collection.explain(batch, failed);
      }
    }

    @Override
    public void save(Range progress) {
      if (term != null) {
        requireSameTerm(ledger.awaitMajority(spec().id()));
        term = null;
      }
      ledger.saveRange(spec().id(), range, progress);
      if (progress.done()) {
        collection.finishedRanges.incrementAndGet();
      }
    }

    /** A majority write vouches for the writes before it only if no election came between. */
    private void requireSameTerm(Doc reply) {
      Key current = Deployment.termOf(reply);
      if (term != null && !term.equals(current)) {
        throw new Setback(
            "the target elected a new primary, which may lack the last batches of the copy");
      }
      term = current;
    }
  }
}
