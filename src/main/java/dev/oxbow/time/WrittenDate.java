package dev.oxbow.time;

import dev.oxbow.failure.Refusal;
import java.time.DateTimeException;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatterBuilder;
import java.time.format.ResolverStyle;
import java.util.List;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads a date and time in the spellings that people and common tools write, and refuses those with
 * two meanings.
 */
final class WrittenDate {
  private static final Pattern WEEKDAY =
      Pattern.compile("(?i)^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*");
  private static final Pattern TIME_AND_ZONE =
      Pattern.compile(
          "(?i)(?:(?<=\\d)T|(?<![\\d:]))"
              + "(?<hour>\\d{1,2}):(?<minute>\\d\\d)(?::(?<second>\\d\\d)(?:[.,]\\d+)?)?(?:\\s*(?<half>[ap])\\.?m\\b\\.?)?"
              + "(?:\\s*(?<zone>(?:UTC|GMT)?[+-]\\d\\d?(?::?\\d\\d)?|[A-Z][A-Z_/]*))?");
  private static final List<String> DATES =
      List.of(
          "uuuu M d",
          "uuuuMMdd",
          "d MMM uuuu",
          "d MMMM uuuu",
          "MMM d uuuu",
          "MMMM d uuuu",
          "d M uuuu",
          "M d uuuu");

  private WrittenDate() {}

  static Instant parse(String option, String typed) {
    String subject = option + " '" + typed + "'";
    String text =
        typed
            .replaceAll("(?i)^ISODate|[()\"']", "")
            .replaceAll("\\h+", " ")
            .replaceFirst("(?i)T(\\d\\d)(\\d\\d)(\\d\\d)", "T$1:$2:$3");
    Matcher time = TIME_AND_ZONE.matcher(text);
    boolean timed = time.find();
    String day = timed ? text.substring(0, time.start()) + " " + text.substring(time.end()) : text;
    try {
      LocalDate date = date(subject, day);
      if (!timed) {
        return date.atStartOfDay().toInstant(ZoneOffset.UTC);
      }
      LocalDateTime local = date.atTime(timeOfDay(time));
      List<ZoneOffset> offsets =
          zone(subject, time.group("zone")).getRules().getValidOffsets(local);
      if (offsets.size() != 1) {
        throw new Refusal(
            subject + " falls in a change of the clocks. Give an offset, such as +01:00.");
      }
      return local.toInstant(offsets.getFirst());
    } catch (DateTimeException _) {
      throw new Refusal(
          subject
              + " is not a time that Oxbow can read. Write it as '2027-01-05 14:30' (UTC),"
              + " '2027-01-05T14:30:00+01:00', '2h ago', or an oplog timestamp such as"
              + " 1799159400:1.");
    }
  }

  private static LocalDate date(String subject, String written) {
    String words =
        WEEKDAY
            .matcher(written.strip())
            .replaceFirst("")
            .replaceAll("(?i)(?<=\\d)(st|nd|rd|th)\\b|\\b(at|of|UTC)\\b|[-/.,\\s]", " ")
            .replaceAll("(?i)\\bsept\\b", "Sep")
            .replaceAll(" +", " ")
            .strip();
    List<LocalDate> readings =
        DATES.stream().flatMap(form -> read(words, form)).distinct().toList();
    if (readings.size() > 1) {
      throw new Refusal(
          subject
              + " can mean "
              + readings.getFirst()
              + " or "
              + readings.getLast()
              + ". Write the date in one of those forms.");
    }
    if (readings.isEmpty()) {
      throw new DateTimeException("no form fits");
    }
    return readings.getFirst();
  }

  private static Stream<LocalDate> read(String words, String form) {
    try {
      return Stream.of(
          LocalDate.parse(
              words,
              new DateTimeFormatterBuilder()
                  .parseCaseInsensitive()
                  .appendPattern(form)
                  .toFormatter(Locale.US)
                  .withResolverStyle(ResolverStyle.STRICT)));
    } catch (DateTimeException _) {
      return Stream.empty();
    }
  }

  private static LocalTime timeOfDay(Matcher time) {
    int hour = Integer.parseInt(time.group("hour"));
    String half = time.group("half");
    if (half != null) {
      if (hour < 1 || hour > 12) {
        throw new DateTimeException("not an hour of a half day");
      }
      hour = hour % 12 + (half.equalsIgnoreCase("p") ? 12 : 0);
    }
    String second = time.group("second");
    return LocalTime.of(
        hour,
        Integer.parseInt(time.group("minute")),
        second == null ? 0 : Integer.parseInt(second));
  }

  private static ZoneId zone(String subject, @Nullable String written) {
    if (written == null || written.matches("(?i)Z|UTC?|GMT")) {
      return ZoneOffset.UTC;
    }
    if (written.matches(".*[+-].*")) {
      return ZoneOffset.of(
          written.replaceFirst("^\\p{Alpha}*", "").replaceFirst("^([+-])(\\d:)", "$10$2"));
    }
    return ZoneId.getAvailableZoneIds().stream()
        .filter(id -> id.contains("/") && id.equalsIgnoreCase(written))
        .findFirst()
        .map(ZoneId::of)
        .orElseThrow(() ->
            new Refusal(
                subject
                    + " has the zone "
                    + written
                    + ", which can mean more than one. Give an offset such as -05:00, or a name"
                    + " such as Europe/Paris."));
  }
}
