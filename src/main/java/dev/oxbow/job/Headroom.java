package dev.oxbow.job;

import dev.oxbow.capture.Feed;
import dev.oxbow.flow.Position;
import dev.oxbow.time.Durations;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Watches how much longer the source's oplog would wait for Oxbow, and warns while there is time to
 * act.
 */
final class Headroom {
  private static final Duration LOOK_EVERY = Duration.ofSeconds(2);

  /** Each is warned of once. */
  private static final List<Duration> MARKS =
      List.of(Duration.ofMinutes(1), Duration.ofMinutes(10), Duration.ofHours(1));

  private final Consumer<String> warnings;
  private volatile @Nullable Long seconds;
  private long lookedAtNanos = System.nanoTime() - LOOK_EVERY.toNanos();
  private long firstOldest;
  private Duration warnedOf = Duration.ofDays(1);

  Headroom(Consumer<String> warnings) {
    this.warnings = warnings;
  }

  @Nullable Long seconds() {
    return seconds;
  }

  /**
   * @param safe up to here, the oplog is no longer needed
   */
  void measure(Feed feed, Position safe) {
    if (System.nanoTime() - lookedAtNanos < LOOK_EVERY.toNanos()) {
      return;
    }
    lookedAtNanos = System.nanoTime();
    feed.oldest()
        .ifPresent(oldest -> {
          Duration left =
              Duration.between(Position.timeOf(oldest), Position.timeOf(safe.timestamp()));
          seconds = Math.max(0, left.toSeconds());
          firstOldest = firstOldest == 0 ? oldest : firstOldest;
          // An oplog that has lost nothing yet is merely young.
          MARKS.stream()
              .filter(mark -> oldest != firstOldest && left.compareTo(mark) < 0)
              .findFirst()
              .filter(mark -> mark.compareTo(warnedOf) < 0)
              .ifPresent(mark -> {
                warnedOf = mark;
                warnings.accept(
                    "The source's oplog leaves less than "
                        + Durations.text(mark)
                        + " of headroom. If Oxbow stops reading for longer, it has to compare both"
                        + " sides again. Enlarge the oplog with replSetResizeOplog.");
              });
        });
  }
}
