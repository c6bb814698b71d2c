package dev.oxbow.copy;

import com.google.common.hash.BloomFilter;
import dev.oxbow.bson.Key;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Is shown each id that a router gives for a range, and says whether it may have come before. Such
 * a document is either on two shards or on its way between them, and reading it again tells which.
 */
sealed interface Repeats extends Predicate<Key> {
  /** For ids in order. */
  final class Adjacent implements Repeats {
    private @Nullable Key previous;

    Adjacent(@Nullable Key previous) {
      this.previous = previous;
    }

    @Override
    public boolean test(Key id) {
      boolean repeated = id.equals(previous);
      previous = id;
      return repeated;
    }
  }

  /** For ids in any order. It misses none, and doubts a few in a million for nothing. */
  final class Anywhere implements Repeats {
    /** They take 7 MB. */
    static final long MOST_IDS = 2_000_000;

    private static final long FEWEST_IDS = 50_000;

    private final BloomFilter<Key> met;

    /** There is room for twice as many, as ranges are uneven. */
    Anywhere(long expectedIds) {
      met =
          BloomFilter.create(
              (id, into) -> into.putUnencodedChars(id.exactText()),
              2 * Math.max(FEWEST_IDS, expectedIds),
              0.001);
    }

    @Override
    public boolean test(Key id) {
      return !met.put(id);
    }
  }
}
