package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import java.util.Collection;
import java.util.List;

/**
 * Where one collection's copy goes. Copied documents have no order, so they pass beside the stream
 * of steps.
 */
public interface CopyTarget {
  CollectionSpec spec();

  /** Whether the collection has left the job, so that its copy is no longer wanted. */
  boolean isDropped();

  /** The ranges as they were last saved; none before they are planned. */
  List<Range> ranges();

  void plan(List<Range> ranges) throws InterruptedException;

  /** For the progress display. */
  void expect(long documents);

  /** How many parts of the target can load side by side. */
  default int shards() {
    return 1;
  }

  /** Before the plan: gives each shard its part of the collection, between these shard keys. */
  default void spread(List<Doc> bounds) {}

  /** Shows, batch by batch, those keys of an earlier copy that its ranges will not come past. */
  void forEachEarlier(Batch<Key> action) throws InterruptedException;

  /** Puts keys on record as dirty. */
  void doubt(Collection<Key> keys) throws InterruptedException;

  RangeWriter writer(int index, Range range);

  /** Takes some items. */
  interface Batch<T> {
    void accept(List<T> items) throws InterruptedException;
  }

  /** Takes one range's documents. */
  interface RangeWriter {
    /** Whether several threads may write at once, in any order. None does during a save. */
    default boolean takesAnyOrder() {
      return false;
    }

    /** Safe to repeat with the same documents. */
    void write(List<Doc> documents) throws InterruptedException;

    /** Makes all that was written durable, then records the progress. */
    void save(Range progress) throws InterruptedException;
  }
}
