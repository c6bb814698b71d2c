package dev.oxbow.time;

import dev.oxbow.failure.Refusal;
import java.time.Clock;
import java.time.Duration;
import java.util.Optional;

/** When a run ends by itself. */
public sealed interface Until {
  record Stopped() implements Until {}

  /**
   * Once the target, indexes included, holds all that the source had at some moment of this run.
   */
  record CaughtUp() implements Until {}

  record Elapsed(Duration duration) implements Until {}

  /** Once the target is exactly the source of that time. */
  record Time(SourceTime time) implements Until {}

  /** Whether it is work that can be finished, as opposed to following for some time. */
  default boolean isGoal() {
    return this instanceof CaughtUp || this instanceof Time;
  }

  /** The last of the source's timestamps that may be passed on. */
  default long lastTimestamp() {
    return this instanceof Time(SourceTime time) ? time.last() : Long.MAX_VALUE;
  }

  static Until parse(String typed, Clock clock) {
    String text = typed.strip();
    if (text.matches("(?i)caught[-_ ]?up")) {
      return new CaughtUp();
    }
    if (text.matches("\\d{1,6}")) {
      throw new Refusal(
          "--until "
              + text
              + " has no unit. Write a duration such as "
              + text
              + "s or "
              + text
              + "m.");
    }
    Optional<Duration> duration = Durations.parse(text);
    return duration.isPresent()
        ? new Elapsed(duration.get())
        : new Time(SourceTime.parse("--until", text, clock));
  }
}
