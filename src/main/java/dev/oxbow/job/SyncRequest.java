package dev.oxbow.job;

import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.select.Selection;
import org.jspecify.annotations.Nullable;

/**
 * What the operator asked for.
 *
 * @param name null for the default, which comes from the identities of the two ends
 * @param parallelism how many ranges are copied at once, and the most lanes that a window is split
 *     into
 */
public record SyncRequest(
    Endpoint source,
    Endpoint target,
    Selection selection,
    @Nullable String name,
    Mode mode,
    @Nullable SourceTime from,
    Until until,
    boolean strict,
    int parallelism) {
  public static final int DEFAULT_PARALLELISM = 8;
  private static final int MOST_PARALLELISM = 64;

  public SyncRequest {
    if (name != null) {
      Home.requireValidName(name);
    }
    if (from != null && mode != Mode.CHANGES) {
      throw new Refusal(
          "--from is for a target that was filled another way, and a copy needs no starting time. "
              + "Add --mode changes, or leave --from out.");
    }
    if (mode == Mode.COPY && until instanceof Until.Time) {
      throw new Refusal(
          "--mode copy ends as soon as the target is consistent, not at a set time. "
              + "Leave out --until, or use --mode all.");
    }
    if (parallelism < 1 || parallelism > MOST_PARALLELISM) {
      throw new Refusal(
          "--parallel " + parallelism + " is out of range. Give 1 to " + MOST_PARALLELISM + ".");
    }
  }

  /** Whether the run has work that it can finish, as opposed to following until it is stopped. */
  boolean hasGoal() {
    return mode == Mode.COPY || until instanceof Until.CaughtUp || until instanceof Until.Time;
  }
}
