package dev.oxbow.job;

import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A job's past, for charts and timings. It stays small by keeping older moments further apart.
 *
 * @param periods each phase from when it began, oldest first
 */
public record Chronicle(int format, List<Period> periods, List<Moment> moments) {
  static final int FORMAT = 1;
  static final Chronicle EMPTY = new Chronicle(FORMAT, List.of(), List.of());

  private static final int MOST_MOMENTS = 400;
  private static final int MOST_PERIODS = 200;
  private static final int MOMENTS_FOR_A_RATE = 10;

  /** Times are milliseconds since 1970. */
  public record Period(Phase phase, long from) {}

  /** The figures at one time. The lag is the greatest since the moment before. */
  public record Moment(
      long at,
      long copied,
      long applied,
      @Nullable Double lagSeconds,
      @Nullable Long headroomSeconds) {}

  Chronicle and(Status status, long now) {
    var phases = new ArrayList<>(periods);
    // A busy job leaves "following" for an instant whenever it reads a document again.
    Phase phase =
        status.phase() == Phase.CATCHING_UP
                && !phases.isEmpty()
                && phases.getLast().phase == Phase.FOLLOWING
            ? Phase.FOLLOWING
            : status.phase();
    if (phases.isEmpty() || phases.getLast().phase != phase) {
      phases.add(new Period(phase, now));
    }
    if (phases.size() > MOST_PERIODS) {
      phases.remove(MOST_PERIODS / 2);
    }
    var all = new ArrayList<>(moments);
    if (status.checkpoint() != null) {
      all.add(
          new Moment(
              now,
              status.copied(),
              status.applied(),
              status.lagSeconds(),
              status.trail().headroomSeconds()));
    }
    if (all.size() > MOST_MOMENTS) {
      thin(all);
    }
    return new Chronicle(FORMAT, phases, all);
  }

  /** Takes out the moment that is missed least, and keeps its peak of lag. The newest ones stay. */
  private static void thin(List<Moment> all) {
    int least =
        IntStream.range(1, all.size() - MOMENTS_FOR_A_RATE)
            .boxed()
            .min(Comparator.comparingLong(index -> all.get(index + 1).at - all.get(index - 1).at))
            .orElseThrow();
    Moment gone = all.remove(least);
    Moment next = all.get(least);
    Double peak =
        Stream.of(gone.lagSeconds, next.lagSeconds)
            .filter(Objects::nonNull)
            .max(Comparator.naturalOrder())
            .orElse(null);
    all.set(least, new Moment(next.at, next.copied, next.applied, peak, next.headroomSeconds));
  }

  /** At the copy's recent rate, if it has one. */
  public Optional<Duration> timeToCopy(long documents) {
    if (moments.isEmpty()) {
      return Optional.empty();
    }
    Moment from = moments.get(Math.max(0, moments.size() - MOMENTS_FOR_A_RATE));
    Moment to = moments.getLast();
    return to.copied > from.copied
        ? Optional.of(
            Duration.ofMillis(
                (long) ((double) documents * (to.at - from.at) / (to.copied - from.copied))))
        : Optional.empty();
  }
}
