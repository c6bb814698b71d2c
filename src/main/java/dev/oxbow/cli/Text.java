package dev.oxbow.cli;

import dev.oxbow.job.Phase;
import dev.oxbow.job.Status;
import dev.oxbow.time.Durations;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** Figures and names as they are printed. */
final class Text {
  private Text() {}

  /** A collection's name can hold control characters, which a terminal would obey. */
  static String printable(String text) {
    return text.replaceAll("[\\p{Cc}&&[^\\n]]", "?");
  }

  static String oneLine(String text) {
    return printable(text).replace('\n', '?');
  }

  static String count(long number) {
    return String.format(Locale.ROOT, "%,d", number);
  }

  static String lag(Status status) {
    Double seconds = status.lagSeconds();
    if (seconds == null) {
      return "unknown";
    }
    return seconds < 60
        ? String.format(Locale.ROOT, "%.1fs", seconds)
        : Durations.text(Duration.ofSeconds(seconds.longValue()));
  }

  static String percent(long part, long whole) {
    return (whole == 0 ? 100 : 100 * part / whole) + "%";
  }

  /** The status line's parts that follow the phase. */
  static String summary(Status status) {
    var parts = new ArrayList<String>();
    if (status.dirtyKeys() > 0) {
      parts.add(count(status.dirtyKeys()) + " keys to refetch");
    }
    if (status.phase() != Phase.COPYING && status.phase() != Phase.CHECKING) {
      parts.add(count(status.applied()) + " changes applied");
    }
    if (status.lagSeconds() != null) {
      parts.add("lag " + lag(status));
    }
    Long conflicts = status.conflicts();
    if (conflicts != null && conflicts > 0) {
      parts.add(count(conflicts) + " conflicts");
    }
    if (status.readyForCutover() && status.phase() != Phase.CUTTING_OVER) {
      parts.add("ready for cutover");
    }
    if (status.waitingOn() != null) {
      parts.add("waiting on " + status.waitingOn());
    }
    return String.join(", ", parts);
  }

  /** Rows in columns as wide as their widest cell. */
  static void table(List<List<String>> rows) {
    int[] widths = new int[rows.getFirst().size()];
    for (List<String> row : rows) {
      for (int column = 0; column < widths.length; column++) {
        widths[column] = Math.max(widths[column], row.get(column).length());
      }
    }
    var text = new StringBuilder();
    for (List<String> row : rows) {
      var line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        line.append(row.get(column)).repeat(' ', widths[column] - row.get(column).length() + 2);
      }
      text.append(oneLine(line.toString().stripTrailing())).append('\n');
    }
    System.out.print(text);
  }
}
