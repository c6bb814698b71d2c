package dev.oxbow.verify;

import dev.oxbow.apply.Counterpart;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Range;
import dev.oxbow.mongo.Catalog;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;

/**
 * The first pass over one pair, range by range. It takes the place of a copy's target, so the
 * source is split, read and resumed by the code that copies it. Its reads are a blur of many
 * moments, and so it only names suspects.
 */
final class Sweep implements CopyTarget {
  private static final Duration LOOK_FOR_IT_EVERY = Duration.ofSeconds(2);

  /** The documents that all sweeps of a pass have read, and expect to. */
  record Tally(AtomicLong read, AtomicLong expected) {}

  private final Sides sides;
  final Pair pair;
  private final Notebook notebook;
  private final Tally tally;
  private final Counterpart counterpart;
  private volatile long seenAtNanos = System.nanoTime();
  private volatile boolean gone;

  Sweep(Sides sides, Pair pair, Notebook notebook, Tally tally) {
    this.sides = sides;
    this.pair = pair;
    this.notebook = notebook;
    this.tally = tally;
    counterpart =
        new Counterpart(
            sides.to(),
            pair.spec(),
            pair::findOnTarget,
            !pair.isMerged() && !pair.reshaper().shape().masksPartOf("_id"),
            this::doubt);
  }

  @Override
  public CollectionSpec spec() {
    return pair.spec();
  }

  @Override
  public boolean isDropped() {
    if (!gone && System.nanoTime() - seenAtNanos > LOOK_FOR_IT_EVERY.toNanos()) {
      seenAtNanos = System.nanoTime();
      gone = new Catalog(sides.from()).locate(spec().sourceName(), spec().sourceUuid()).isEmpty();
    }
    return gone;
  }

  @Override
  public List<Range> ranges() {
    return notebook.scanOf(pair).ranges();
  }

  @Override
  public void plan(List<Range> ranges) {
    notebook.change(pair, _ -> new Notebook.Scan(ranges, false, null));
  }

  @Override
  public void expect(long documents) {
    tally.expected.addAndGet(
        Math.max(0, documents - ranges().stream().mapToLong(Range::documents).sum()));
  }

  @Override
  public void forEachEarlier(Batch<Key> action) throws InterruptedException {
    counterpart.forEachUnscanned(
        ranges(),
        keys -> {
          Set<Key> own = pair.own(keys);
          if (!own.isEmpty()) {
            action.accept(List.copyOf(own));
          }
        });
  }

  @Override
  public void doubt(Collection<Key> keys) {
    notebook.suspect(pair, keys);
  }

  void finish() {
    notebook.change(pair, scan -> new Notebook.Scan(scan.ranges(), !gone, scan.disorder()));
  }

  @Override
  public RangeWriter writer(int index, Range range) {
    Counterpart.Comparison comparison = counterpart.open(range);
    return new RangeWriter() {
      private long lastPlace;

      @Override
      public void write(List<Doc> documents) {
        for (List<Doc> batch : Batches.split(documents, Doc::size)) {
          doubt(keysOf(comparison.next(batch)));
          if (spec().isCapped()) {
            lastPlace = checkOrder(keysOf(batch), lastPlace);
          }
        }
        tally.read.addAndGet(documents.size());
      }

      @Override
      public void save(Range progress) {
        doubt(keysOf(comparison.complete(progress)));
        notebook.change(
            pair,
            scan -> {
              var ranges = new ArrayList<>(scan.ranges());
              ranges.set(index, progress);
              return new Notebook.Scan(ranges, false, scan.disorder());
            });
      }
    };
  }

  /**
   * A capped collection's order is part of its contents. Returns the target's place for the last
   * key.
   */
  private long checkOrder(List<Key> keys, long placeBefore) {
    var places = new HashMap<Key, Long>();
    sides
        .to()
        .forEach(
            spec().namespace().database(),
            pair.findOnTarget(keys)
                .addAll(Doc.json("{projection: {_id: 1}, showRecordId: true}"))
                .build(),
            found -> places.put(found.id(), found.number("$recordId")));
    long last = placeBefore;
    for (Key key : keys) {
      long place = places.getOrDefault(key, last);
      if (place < last) {
        notebook.change(pair, scan -> new Notebook.Scan(scan.ranges(), false, key));
      }
      last = place;
    }
    return last;
  }

  private static List<Key> keysOf(List<Doc> documents) {
    return documents.stream().map(Doc::id).toList();
  }
}
