package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.fold.Fold;
import dev.oxbow.fold.Write;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;

/**
 * Cuts a window's writes into slices of about equal work. A server cannot write out a page that an
 * open transaction has changed, and its eviction spins if there are too many such pages. Short
 * transactions on neighbouring keys hold few, and come to each page once.
 */
record Slicer(List<Map.Entry<TargetCollection, Fold>> folds) {
  /** So many cost the server about as much as one small document. */
  private static final int BYTES_OF_A_WRITE = 10_000;

  private static final int SAMPLES_A_SLICE = 64;

  /**
   * A collection that must stay whole is worth no more than one lane.
   *
   * @param sliceWork about how many writes of small documents make a slice
   */
  Lanes lanes(int most, int sliceWork) {
    long total = 0;
    long independent = 0;
    for (var fold : folds) {
      long work =
          fold.getValue().writes().stream().mapToLong(write -> workOf(fold.getKey(), write)).sum();
      total += work;
      independent +=
          fold.getKey().spec().couplesDocuments() ? Math.min(work, Lanes.WORTH_A_LANE) : work;
    }
    int count = Math.clamp(independent / Lanes.WORTH_A_LANE, 1, most);
    if (count == 1) {
      return Lanes.ONE;
    }
    long slices = count * Math.max(1, Math.round((double) total / count / sliceWork));
    List<String> bounds = bounds(sample(Math.ceilDiv(total, slices * SAMPLES_A_SLICE)), slices);
    return new Lanes(Math.min(count, bounds.size() + 1), bounds);
  }

  /** A few large documents are no backlog, however large. */
  private static int workOf(TargetCollection collection, Write write) {
    Doc document = write.document();
    int bytes = document == null ? collection.documentBytes : document.size();
    return Math.clamp(bytes / BYTES_OF_A_WRITE, 1, Lanes.WORTH_A_LANE / 4);
  }

  /** A place for every so much work, with the work that it stands for. */
  private SortedMap<String, Long> sample(long spacing) {
    var samples = new TreeMap<String, Long>();
    long gathered = 0;
    for (var fold : folds) {
      Function<Key, String> places = Lanes.places(fold.getKey().spec());
      for (Write write : fold.getValue().writes()) {
        gathered += workOf(fold.getKey(), write);
        if (gathered >= spacing) {
          samples.merge(places.apply(write.key()), gathered, Long::sum);
          gathered = 0;
        }
      }
    }
    return samples;
  }

  /** Each place goes to the slice that the middle of its work falls in. */
  private static List<String> bounds(SortedMap<String, Long> samples, long slices) {
    long total = samples.values().stream().mapToLong(Long::longValue).sum();
    var bounds = new ArrayList<String>();
    long passed = 0;
    long previous = 0;
    for (var sample : samples.entrySet()) {
      long slice = (passed + sample.getValue() / 2) * slices / total;
      if (passed > 0 && slice > previous) {
        bounds.add(sample.getKey());
      }
      previous = slice;
      passed += sample.getValue();
    }
    return bounds;
  }
}
