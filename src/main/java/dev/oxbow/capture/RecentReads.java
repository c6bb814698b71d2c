package dev.oxbow.capture;

import dev.oxbow.bson.Key;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;

/**
 * On a sharded source, a read can show a transaction whose commit the stream delivers later. This
 * remembers the keys that were read, until the stream has passed the end of their reads.
 */
final class RecentReads {
  /** Beyond this many, every key is taken to be one of them. */
  private static final int MOST_KEYS = 100_000;

  private record Entry(UUID collection, Key key) {}

  private final boolean sharded;
  private final Set<Entry> keys = new HashSet<>();
  private long keysUntil;
  private long allUntil;

  /**
   * @param earlierRunsUntil a time after every read of earlier runs
   */
  RecentReads(boolean sharded, long earlierRunsUntil) {
    this.sharded = sharded;
    this.allUntil = earlierRunsUntil;
  }

  void add(UUID collection, Key key, long until) {
    if (sharded) {
      keys.add(new Entry(collection, key));
      keysUntil = Math.max(keysUntil, until);
      if (keys.size() > MOST_KEYS) {
        allUntil = Math.max(allUntil, keysUntil);
        keys.clear();
      }
    }
  }

  /**
   * Whether a read may have shown what a transaction that is logged at this time did to this key.
   */
  boolean mayHaveShown(UUID collection, Key key, long timestamp) {
    if (timestamp > keysUntil) {
      keys.clear();
    }
    return sharded && (timestamp <= allUntil || keys.contains(new Entry(collection, key)));
  }
}
