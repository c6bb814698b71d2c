package dev.oxbow.verify;

import dev.oxbow.flow.Position;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Waits for the changes that may be on their way from the source to the target. */
record InFlight(Sides sides, Jobs jobs, Duration maxLag) {
  private static final Duration LOOK_EVERY = Duration.ofMillis(25);

  /** A checkpoint that stands still for this long belongs to a paused or stalled job. */
  private static final Duration STALLED_AFTER = Duration.ofSeconds(12);

  boolean isByJob() {
    return jobs.distinct().stream().anyMatch(InFlight::isFollowing);
  }

  /** With writes on both sides, one checkpoint does not say what is in flight. */
  static boolean isFollowing(Jobs.@Nullable Owner owner) {
    return owner != null && owner.live() && owner.handover().isEmpty();
  }

  /**
   * Says whether all that the source has now has arrived, as far as that can be known.
   *
   * @param share of the greatest lag, to wait where no checkpoint tells
   */
  boolean letArrive(int share, long deadlineNanos) throws InterruptedException {
    if (!isByJob()) {
      Thread.sleep(maxLag.dividedBy(share));
      return true;
    }
    long now = sides.source().committed();
    for (Jobs.Owner owner : jobs.distinct()) {
      Position seen = null;
      for (long movedAt = 0; isFollowing(owner); Thread.sleep(LOOK_EVERY)) {
        Position position = owner.ledger().checkpoint().orElseThrow().position();
        if (position.covers(now)) {
          break;
        }
        movedAt = position.equals(seen) ? movedAt : System.nanoTime();
        seen = position;
        if (System.nanoTime() - deadlineNanos > 0
            || System.nanoTime() - movedAt > STALLED_AFTER.toNanos()) {
          return false;
        }
      }
    }
    return true;
  }
}
