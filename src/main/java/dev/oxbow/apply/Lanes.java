package dev.oxbow.apply;

import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import java.util.function.ToIntFunction;

/**
 * How a window is split. Recovery must route each key as the interrupted run did, so this is part
 * of the format.
 *
 * @param byCollection whether every collection stays whole in one lane
 */
record Lanes(int count, boolean byCollection) {
  static final Lanes ONE = new Lanes(1, true);

  /** With fewer writes, a lane's own commit costs more than the lane saves. */
  static final int WORTH_A_LANE = 200;

  ToIntFunction<Key> routing(CollectionSpec spec) {
    if (count == 1 || byCollection || spec.couplesDocuments()) {
      int only = Math.floorMod(spec.id().getLeastSignificantBits(), count);
      return _ -> only;
    }
    return key -> key.lane(count);
  }
}
