package dev.oxbow.cli;

import dev.oxbow.job.Phase;
import dev.oxbow.job.Reporter;
import dev.oxbow.job.Status;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Progress bars and a status line, redrawn in place below the notices. */
final class TerminalReporter implements Reporter {
  private static final int MOST_BARS = 6;
  private static final int BAR_WIDTH = 16;

  /** A line that wrapped would make the count of lines to erase wrong. */
  static final String WRAP_OFF = "\033[?7l";

  static final String WRAP_ON = "\033[?7h";
  private static final String ERASE_LINE_ABOVE = "\033[A\r\033[2K";

  private final CopyRate rate = new CopyRate();
  private int linesDrawn;

  /** Bars if a person is watching, else lines. */
  static Reporter orLog() {
    return Terminal.canRedraw() ? new TerminalReporter() : new LogReporter(false);
  }

  @Override
  public synchronized void notice(String text) {
    System.out.println(ERASE_LINE_ABOVE.repeat(linesDrawn) + Text.oneLine(text));
    linesDrawn = 0;
  }

  @Override
  public synchronized void show(Status status) {
    rate.add(status);
    List<String> lines = new ArrayList<>();
    if (status.phase() == Phase.COPYING) {
      status.collections().stream()
          .filter(collection -> collection.phase() == Phase.COPYING && collection.copied() > 0)
          .limit(MOST_BARS)
          .forEach(collection ->
              lines.add(
                  String.format(
                      Locale.ROOT,
                      "%s %4s %s",
                      bar(collection.copied(), collection.total()),
                      Text.percent(collection.copied(), collection.total()),
                      collection.namespace())));
      lines.add(bar(status.copied(), status.total()) + " " + rate.progress(status));
    }
    String summary = status.phase() + ": " + Text.summary(status);
    int cause = summary.indexOf("waiting on");
    lines.addAll(
        summary.length() > 80 && cause > 0
            ? List.of(summary.substring(0, cause), "  " + summary.substring(cause))
            : List.of(summary));
    var screen = new StringBuilder(ERASE_LINE_ABOVE.repeat(linesDrawn)).append(WRAP_OFF);
    lines.forEach(line -> screen.append(Text.oneLine(line)).append('\n'));
    System.out.print(screen.append(WRAP_ON));
    System.out.flush();
    linesDrawn = lines.size();
  }

  private static String bar(long part, long whole) {
    int filled = whole == 0 ? 0 : (int) (BAR_WIDTH * part / whole);
    return "[" + "#".repeat(filled) + "-".repeat(BAR_WIDTH - filled) + "]";
  }
}
