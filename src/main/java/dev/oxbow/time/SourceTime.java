package dev.oxbow.time;

import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Position;
import java.time.Clock;
import java.time.Instant;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A time that the operator gave, as the oplog timestamps that it stands for: one, or all within a
 * second.
 *
 * @param text as typed
 */
public record SourceTime(String text, long first, long last) {
  /**
   * 1799178331:4, 1799178331.4, Timestamp(1799178331, 4), Timestamp({t: 1799178331, i: 4}) and
   * Extended JSON.
   */
  private static final Pattern OPLOG_TIMESTAMP =
      Pattern.compile(
          "(?i)(?:timestamp|[\\s({\"'$:])*(?:t[\\s\"']*:\\s*)?(\\d{9,10})\\s*[:.,|]\\s*(?:[\"']?i[\\s\"']*:\\s*)?(\\d{1,9})[\\s)}]*");

  private static final Pattern AGO = Pattern.compile("(?i)(.+)\\s+ago");

  public static SourceTime parse(String option, String typed, Clock clock) {
    String text = typed.strip();
    Matcher timestamp = OPLOG_TIMESTAMP.matcher(text);
    if (timestamp.matches()) {
      long exact =
          inSecond(option, text, Long.parseLong(timestamp.group(1))).first - 1
              | Long.parseLong(timestamp.group(2));
      return new SourceTime(text, exact, exact);
    }
    if (text.matches("[1-8]\\d{18}")) {
      // Both halves in one number, as other tools store their checkpoints.
      return new SourceTime(text, Long.parseLong(text), Long.parseLong(text));
    }
    return inSecond(option, text, instant(option, text, clock).getEpochSecond());
  }

  private static Instant instant(String option, String text, Clock clock) {
    if (text.matches("\\d{9,10}|\\d{13}")) {
      return Instant.ofEpochSecond(Long.parseLong(text.substring(0, Math.min(10, text.length()))));
    }
    if (text.equalsIgnoreCase("now")) {
      return clock.instant();
    }
    Matcher ago = AGO.matcher(text);
    return Optional.of(ago)
        .filter(Matcher::matches)
        .flatMap(matched -> Durations.parse(matched.group(1)))
        .map(duration -> clock.instant().minus(duration))
        .orElseGet(() -> WrittenDate.parse(option, text));
  }

  private static SourceTime inSecond(String option, String text, long second) {
    if (second < 0 || second > Integer.MAX_VALUE) {
      throw new Refusal(
          option + " '" + text + "' lies outside the years 1970 to 2037. Check the year.");
    }
    return new SourceTime(text, second << 32 | 1, second << 32 | 0xFFFF_FFFFL);
  }

  /** How it was understood. */
  @Override
  public String toString() {
    return first == last ? Position.describe(first) : Position.timeOf(first).toString();
  }
}
