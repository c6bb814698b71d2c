package dev.oxbow.apply;

import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import java.util.Collections;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.IntStream;

/**
 * How a window is split: into slices of neighbouring keys, which the lanes commit one by one.
 * Recovery must route each key as the interrupted run did, so this is part of the format.
 *
 * @param bounds the place at which each slice but the first begins, ascending
 */
record Lanes(int count, List<String> bounds) {
  static final Lanes ONE = new Lanes(1, List.of());

  /** With fewer writes, a lane's own commit costs more than the lane saves. */
  static final int WORTH_A_LANE = 200;

  /** A collection that must stay whole has one place. */
  static Function<Key, String> places(CollectionSpec spec) {
    String collection = spec.id().toString();
    return spec.couplesDocuments() ? _ -> collection : key -> collection + key.rank();
  }

  int slices() {
    return bounds.size() + 1;
  }

  /**
   * In the order of their commits. They are dealt in turn, so the lanes pass over the keys
   * together.
   */
  List<Integer> slicesOf(int lane) {
    return IntStream.iterate(lane, slice -> slice < slices(), slice -> slice + count)
        .boxed()
        .toList();
  }

  ToIntFunction<Key> routing(CollectionSpec spec) {
    if (bounds.isEmpty()) {
      return _ -> 0;
    }
    Function<Key, String> places = places(spec);
    return key -> Math.abs(Collections.binarySearch(bounds, places.apply(key)) + 1);
  }
}
