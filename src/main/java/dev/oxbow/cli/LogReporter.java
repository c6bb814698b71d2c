package dev.oxbow.cli;

import dev.oxbow.job.Phase;
import dev.oxbow.job.Reporter;
import dev.oxbow.job.Status;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;

/** Plain lines with the time: one at each new phase, and then at intervals. */
final class LogReporter implements Reporter {
  private static final Duration WHILE_BUSY = Duration.ofSeconds(3);
  private static final Duration WHILE_IDLE = Duration.ofMinutes(1);

  private final CopyRate rate = new CopyRate();
  private Phase phase = Phase.CHECKING;
  private String line = "";
  private long printedAtNanos = System.nanoTime();

  @Override
  public synchronized void notice(String text) {
    System.out.println(Instant.now().truncatedTo(ChronoUnit.SECONDS) + " " + Text.oneLine(text));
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
      notice(next);
      phase = status.phase();
      line = next;
      printedAtNanos = System.nanoTime();
    }
  }
}
