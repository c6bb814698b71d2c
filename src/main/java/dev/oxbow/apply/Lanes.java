package dev.oxbow.apply;

import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import java.util.function.ToIntFunction;

/**
 * How a window is split. Recovery must route each key as the interrupted run did, so this is part
 * of the format.
 */
final class Lanes {
  /** With fewer writes, a lane's own commit costs more than the lane saves. */
  static final int WORTH_A_LANE = 200;

  private Lanes() {}

  static ToIntFunction<Key> routing(CollectionSpec spec, int lanes) {
    if (lanes == 1 || spec.couplesDocuments()) {
      int only = Math.floorMod(spec.id().getLeastSignificantBits(), lanes);
      return _ -> only;
    }
    return key -> key.lane(lanes);
  }
}
