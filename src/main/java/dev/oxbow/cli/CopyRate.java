package dev.oxbow.cli;

import dev.oxbow.job.Status;
import dev.oxbow.time.Durations;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;

/** The copy's speed over the last stretch, and the time left at that speed. */
final class CopyRate {
  private static final Duration STRETCH = Duration.ofSeconds(20);

  private record Sample(long nanos, long copied) {}

  private final Deque<Sample> samples = new ArrayDeque<>();

  void add(Status status) {
    long now = System.nanoTime();
    if (status.checkpoint() == null
        || (!samples.isEmpty() && status.copied() < samples.getLast().copied)) {
      samples.clear();
    }
    if (status.checkpoint() != null) {
      samples.add(new Sample(now, status.copied()));
      samples.removeIf(sample -> now - sample.nanos > STRETCH.toNanos());
    }
  }

  /** Such as "12,000 of 60,000 documents (20%), 8,400/s, 6s left". */
  String progress(Status status) {
    if (status.total() == 0) {
      return "counting documents";
    }
    String done =
        Text.count(status.copied())
            + " of "
            + Text.count(status.total())
            + " documents ("
            + Text.percent(status.copied(), status.total())
            + ")";
    if (samples.size() < 2 || samples.getLast().copied == samples.getFirst().copied) {
      return done;
    }
    double perSecond =
        (samples.getLast().copied - samples.getFirst().copied)
            * 1e9
            / (samples.getLast().nanos - samples.getFirst().nanos);
    Duration left =
        Duration.ofSeconds((long) Math.ceil((status.total() - status.copied()) / perSecond));
    return done
        + ", "
        + Text.count(Math.round(perSecond))
        + "/s, "
        + Durations.text(left)
        + " left";
  }
}
