package dev.oxbow.job;

import dev.oxbow.flow.Position;
import dev.oxbow.time.Durations;
import dev.oxbow.time.SourceTime;
import java.time.Clock;
import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * How a job is looked after when no one is watching.
 *
 * @param expiry when it is stopped, with no data deleted
 */
public record Attendance(@Nullable Instant expiry, @Nullable Announcer announcer) {
  static final Attendance NONE = new Attendance(null, null);

  /**
   * Reads the options.
   *
   * @param expire a duration, or a time
   */
  public static Attendance of(@Nullable String expire, @Nullable String notify) {
    return new Attendance(
        expire == null
            ? null
            : Durations.parse(expire)
                .map(Instant.now()::plus)
                .orElseGet(() ->
                    Position.timeOf(
                        SourceTime.parse("--expire", expire, Clock.systemUTC()).first())),
        notify == null ? null : new Announcer(notify));
  }

  boolean hasExpired() {
    return expiry != null && Instant.now().isAfter(expiry);
  }
}
