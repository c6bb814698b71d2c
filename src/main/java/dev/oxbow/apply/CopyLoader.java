package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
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
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.ServerError;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.function.Supplier;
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
  private final Supplier<Counterpart> counterpart;

  /** Only a replica set's replies show whether it may have lost writes that one member took. */
  private final boolean confirmsLater;

  public CopyLoader(
      Ledger ledger,
      Lease lease,
      TargetCollection collection,
      Applier.Feedback feedback,
      boolean masksIds) {
    this.target = ledger.target();
    this.ledger = ledger;
    this.lease = lease;
    this.collection = collection;
    this.feedback = feedback;
    this.merging = new Merging(ledger);
    this.counterpart =
        () ->
            new Counterpart(
                target,
                spec(),
                () -> collection.command("find"),
                !masksIds && !collection.isMerged(),
                this::doubt);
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
    if (isRefreshing()) {
      counterpart
          .get()
          .forEachUnscanned(
              ranges(),
              keys -> {
                Set<Key> own = merging.own(collection, keys);
                if (!own.isEmpty() && !isDropped()) {
                  action.accept(List.copyOf(own));
                }
              });
    }
  }

  @Override
  public void doubt(Collection<Key> keys) {
    List<Marker.Dirty> groups = Marker.Dirty.of(spec().id(), keys);
    ledger.addDirty(groups);
    groups.forEach(collection::addDirty);
    groups.forEach(feedback.drifted());
  }

  @Override
  public RangeWriter writer(int index, Range range) {
    return new Writer(index, isRefreshing() ? counterpart.get().open(range) : null);
  }

  private final class Writer implements RangeWriter {
    private final int range;

    /** The term in which the batches since the last save were taken, by one member only. */
    private @Nullable Key term;

    private final Counterpart.@Nullable Comparison comparison;

    Writer(int range, Counterpart.@Nullable Comparison comparison) {
      this.range = range;
      this.comparison = comparison;
    }

    @Override
    public boolean takesAnyOrder() {
      return comparison == null && !spec().isCapped();
    }

    @Override
    public void write(List<Doc> documents) throws InterruptedException {
      for (List<Doc> batch : Batches.split(documents, Doc::size)) {
        collection.whileItStays(() -> {
          merging.claim(collection, batch.stream().map(Doc::id).toList());
          for (List<Doc> wanted :
              comparison == null
                  ? List.of(batch)
                  : Batches.split(comparison.next(batch), Doc::size)) {
            insert(wanted);
          }
          collection.copiedDocuments.addAndGet(batch.size());
        });
      }
    }

    private void insert(List<Doc> batch) throws InterruptedException {
      if (batch.isEmpty()) {
        return;
      }
      // An only batch would need a second write just to be confirmed.
      boolean later = confirmsLater && batch.size() != collection.expectedDocuments;
      lease.awaitCertainty();
      Doc reply =
          collection.load(
              batch,
              later ? Deployment.ONE_MEMBER : Deployment.MAJORITY,
              refused -> doubt(counterpart.get().missing(refused).stream().map(Doc::id).toList()));
      if (later) {
        requireSameTerm(reply);
      }
    }

    @Override
    public void save(Range progress) throws InterruptedException {
      Counterpart.Comparison open = comparison;
      if (open != null) {
        collection.whileItStays(() -> insert(open.complete(progress)));
      }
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
    private synchronized void requireSameTerm(Doc reply) {
      Key current = Deployment.termOf(reply);
      if (term != null && !term.equals(current)) {
        throw new Setback(
            "the target elected a new primary, which may lack the last batches of the copy");
      }
      term = current;
    }
  }
}
