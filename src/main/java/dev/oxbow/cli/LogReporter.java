package dev.oxbow.cli;

import dev.oxbow.job.Json;
import dev.oxbow.job.Phase;
import dev.oxbow.job.Reporter;
import dev.oxbow.job.Status;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import org.jspecify.annotations.Nullable;

/** Lines with the time, as text or as JSON: one at each new phase, and then at intervals. */
final class LogReporter implements Reporter {
  private static final Duration WHILE_BUSY = Duration.ofSeconds(3);
  private static final Duration WHILE_IDLE = Duration.ofMinutes(1);

  private final boolean json;
  private final CopyRate rate = new CopyRate();
  private Phase phase = Phase.CHECKING;
  private String line = "";
  private long printedAtNanos = System.nanoTime();

  private record Line(
      String time,
      String level,
      String message,
      @Nullable String job,
      @Nullable Phase phase,
      @Nullable Double lagSeconds,
      @Nullable Long copied,
      @Nullable Long applied) {
    static Line aboutNoJob(String level, String message) {
      return new Line(Instant.now().toString(), level, message, null, null, null, null, null);
    }
  }

  LogReporter(boolean json) {
    this.json = json;
  }

  /** From then on, errors are JSON too. */
  static LogReporter inJson() {
    Failures.printer =
        message -> System.err.println(Json.compact(Line.aboutNoJob("error", message)));
    return new LogReporter(true);
  }

  @Override
  public synchronized void notice(String text) {
    print(Line.aboutNoJob("info", text));
  }

  private void print(Line entry) {
    System.out.println(
        json
            ? Json.compact(entry)
            : Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + Text.oneLine(entry.message));
  }

  @Override
  public synchronized void show(Status status) {
    rate.add(status);
    String next =
        status.phase()
            + ": "
            + (status.phase() == Phase.COPYING ? rate.progress(status) + ", " : "")
            + Text.summary(status);
    Duration interval = next.equals(line) ? WHILE_IDLE : WHILE_BUSY;
    if (status.phase() != phase || System.nanoTime() - printedAtNanos > interval.toNanos()) {
      print(
          new Line(
              Instant.now().toString(),
              status.stalled() ? "warning" : "info",
              next,
              status.name(),
              status.phase(),
              status.lagSeconds(),
              status.copied(),
              status.applied()));
      phase = status.phase();
      line = next;
      printedAtNanos = System.nanoTime();
    }
  }
}
