package dev.oxbow.cli;

import java.time.Duration;
import java.util.function.Consumer;

/**
 * One line of progress on the error stream: redrawn on a terminal, and printed now and then
 * elsewhere.
 */
final class Progress implements Consumer<String>, AutoCloseable {
  private static final Duration IN_A_LOG = Duration.ofSeconds(2);
  private static final String ERASE = "\r\033[2K";

  private final boolean redraws = Terminal.canRedraw();
  private String shown = "";
  private long shownAtNanos = System.nanoTime() - IN_A_LOG.toNanos() / 2;

  @Override
  public synchronized void accept(String line) {
    if (!line.equals(shown) && (redraws || System.nanoTime() - shownAtNanos > IN_A_LOG.toNanos())) {
      System.err.print(
          redraws
              ? ERASE
                  + TerminalReporter.WRAP_OFF
                  + Text.oneLine(line)
                  + TerminalReporter.WRAP_ON
                  + "\r"
              : Text.oneLine(line) + "\n");
      shown = line;
      shownAtNanos = System.nanoTime();
    }
  }

  @Override
  public synchronized void close() {
    if (redraws && !shown.isEmpty()) {
      System.err.print(ERASE);
    }
  }
}
