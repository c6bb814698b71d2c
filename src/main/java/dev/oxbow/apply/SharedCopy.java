package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Range;
import dev.oxbow.ledger.Ledger;
import java.util.Collection;
import java.util.List;
import java.util.UUID;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;

/**
 * One collection's copy in a divided job, as one task sees it. The lead plans the ranges, and each
 * reader copies its own of them: to a task, all others look done.
 */
public abstract sealed class SharedCopy implements CopyTarget {
  final CopyLoader loader;

  private SharedCopy(CopyLoader loader) {
    this.loader = loader;
  }

  /** The reader of a range. Collections start at different ones, so that small ones spread too. */
  public static int readerOf(UUID collection, int range, int readers) {
    return (Math.floorMod(collection.getLeastSignificantBits(), readers) + range) % readers;
  }

  public static CopyTarget forLead(CopyLoader loader, Ledger ledger) {
    return new Planning(loader, ledger);
  }

  /**
   * For a reader.
   *
   * @param requireSamePlan throws if the job has begun again, and planned other ranges
   */
  static CopyTarget forReader(CopyLoader loader, int index, int readers, Runnable requireSamePlan) {
    return new Reading(
        loader, range -> readerOf(loader.spec().id(), range, readers) == index, requireSamePlan);
  }

  abstract boolean isOwn(int range);

  @Override
  public CollectionSpec spec() {
    return loader.spec();
  }

  @Override
  public boolean isDropped() {
    return loader.isDropped();
  }

  @Override
  public List<Range> ranges() {
    List<Range> all = loader.ranges();
    return IntStream.range(0, all.size())
        .mapToObj(index -> isOwn(index) ? all.get(index) : all.get(index).finished())
        .toList();
  }

  @Override
  public void plan(List<Range> ranges) {
    loader.plan(ranges);
  }

  @Override
  public void expect(long documents) {
    loader.expect(documents);
  }

  @Override
  public int shards() {
    return loader.shards();
  }

  @Override
  public void spread(List<Doc> bounds) {
    loader.spread(bounds);
  }

  @Override
  public RangeWriter writer(int index, Range range) {
    return loader.writer(index, range);
  }

  private static final class Planning extends SharedCopy {
    private final Ledger ledger;

    Planning(CopyLoader loader, Ledger ledger) {
      super(loader);
      this.ledger = ledger;
    }

    @Override
    boolean isOwn(int range) {
      return false;
    }

    @Override
    public void forEachEarlier(Batch<Key> action) throws InterruptedException {
      loader.forEachEarlier(action);
    }

    /** They are dealt to the lanes when the copy ends. */
    @Override
    public void doubt(Collection<Key> keys) {
      ledger.addDirty(Marker.Dirty.of(spec().id(), keys));
    }
  }

  private static final class Reading extends SharedCopy {
    private final IntPredicate own;
    private final Runnable requireSamePlan;

    Reading(CopyLoader loader, IntPredicate own, Runnable requireSamePlan) {
      super(loader);
      this.own = own;
      this.requireSamePlan = requireSamePlan;
    }

    @Override
    boolean isOwn(int range) {
      return own.test(range);
    }

    @Override
    public void forEachEarlier(Batch<Key> action) {}

    @Override
    public void doubt(Collection<Key> keys) {
      loader.doubt(keys);
    }

    @Override
    public RangeWriter writer(int index, Range range) {
      RangeWriter writer = super.writer(index, range);
      return new RangeWriter() {
        @Override
        public boolean takesAnyOrder() {
          return writer.takesAnyOrder();
        }

        @Override
        public void write(List<Doc> documents) throws InterruptedException {
          writer.write(documents);
        }

        @Override
        public void save(Range progress) throws InterruptedException {
          requireSamePlan.run();
          writer.save(progress);
        }
      };
    }
  }
}
