package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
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

  void plan(List<Range> ranges);

  /** For the progress display. */
  void expect(long documents);

  RangeWriter writer(int range);

  /** Takes one range's documents, from one thread. */
  interface RangeWriter {
    /** Safe to repeat with the same documents. */
    void write(List<Doc> documents) throws InterruptedException;

    /** Makes all that was written durable, then records the progress. */
    void save(Range progress);
  }
}
