package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Range;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import java.util.List;
import java.util.concurrent.locks.Lock;
import org.jspecify.annotations.Nullable;

/**
 * Loads one collection's copy with plain inserts, which cost the server half of what they do in a
 * transaction.
 *
 * <p>A document that an earlier run left is kept: if it has changed since, its key is dirty.
 */
public final class CopyLoader implements CopyTarget {
  private final Deployment target;
  private final Ledger ledger;
  private final Lease lease;
  private final TargetCollection collection;

  public CopyLoader(Ledger ledger, Lease lease, TargetCollection collection) {
    this.target = ledger.target();
    this.ledger = ledger;
    this.lease = lease;
    this.collection = collection;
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
          insert(batch);
        } catch (ServerError failed) {
          if (!collection.dropped) {
            throw failed;
          }
        } finally {
          nameStays.unlock();
        }
      }
    }

    private void insert(List<Doc> batch) throws InterruptedException {
      Doc insert =
          collection
              .insert(batch)
              .put("ordered", false)
              .put("writeConcern", Deployment.ONE_MEMBER)
              .build();
      lease.awaitCertainty();
      requireSameTerm(target.insertIfAbsent(collection.database(), insert));
      collection.copiedDocuments.addAndGet(batch.size());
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
