package dev.oxbow.time;

import java.time.Duration;
import java.time.format.DateTimeParseException;
import java.util.Locale;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Lengths of time as people write them: 90s, 1h30m, 2 days, 1.5 hours or PT10M. */
public final class Durations {
  private static final Pattern PART =
      Pattern.compile(
          "\\G\\s*(\\d{1,9}(?:\\.\\d+)?)\\s*(ms|s(?:ec(?:ond)?s?)?|m(?:in(?:ute)?s?)?|h(?:(?:ou)?rs?)?|d(?:ays?)?|w(?:eeks?)?)(?![a-z])");

  private Durations() {}

  public static Optional<Duration> parse(String typed) {
    String text = typed.strip().toLowerCase(Locale.ROOT);
    if (text.startsWith("p")) {
      try {
        return Optional.of(Duration.parse(text)).filter(duration -> !duration.isNegative());
      } catch (DateTimeParseException _) {
        return Optional.empty();
      }
    }
    Matcher part = PART.matcher(text);
    double millis = 0;
    int end = 0;
    while (part.find()) {
      millis += Double.parseDouble(part.group(1)) * (double) unit(part.group(2)).toMillis();
      end = part.end();
    }
    return end > 0 && end == text.length()
        ? Optional.of(Duration.ofMillis((long) millis))
        : Optional.empty();
  }

  private static Duration unit(String name) {
    return switch (name.charAt(0)) {
      case 's' -> Duration.ofSeconds(1);
      case 'm' -> name.equals("ms") ? Duration.ofMillis(1) : Duration.ofMinutes(1);
      case 'h' -> Duration.ofHours(1);
      case 'd' -> Duration.ofDays(1);
      default -> Duration.ofDays(7);
    };
  }

  /** To the two largest units. */
  public static String text(Duration duration) {
    if (duration.toHours() > 0) {
      return duration.toHours() + "h" + duration.toMinutesPart() + "m";
    }
    return duration.toMinutes() > 0
        ? duration.toMinutes() + "m" + duration.toSecondsPart() + "s"
        : duration.toSeconds() + "s";
  }
}
