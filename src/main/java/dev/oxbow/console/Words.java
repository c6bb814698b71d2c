package dev.oxbow.console;

import dev.oxbow.job.Phase;
import dev.oxbow.job.Status;
import dev.oxbow.time.Durations;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** Figures as the pages show them. One that is not known is a dash. */
public final class Words {
  private static final String UNKNOWN = "–";
  private static final List<String> UNITS = List.of("B", "kB", "MB", "GB", "TB", "PB");

  private Words() {}

  public static String count(@Nullable Number number) {
    return number == null
        ? UNKNOWN
        : String.format(Locale.ROOT, "%,d", Math.round(number.doubleValue()));
  }

  public static String count(long number, String noun) {
    return count(number) + " " + noun + (number == 1 ? "" : "s");
  }

  public static String bytes(@Nullable Long bytes) {
    if (bytes == null) {
      return UNKNOWN;
    }
    int unit = Math.min(UNITS.size() - 1, (int) Math.log10((double) Math.max(1, bytes)) / 3);
    return String.format(
        Locale.ROOT,
        unit == 0 ? "%.0f %s" : "%.1f %s",
        bytes / Math.pow(1000, unit),
        UNITS.get(unit));
  }

  public static String seconds(@Nullable Number seconds) {
    if (seconds == null) {
      return UNKNOWN;
    }
    Duration time = Duration.ofSeconds(seconds.longValue());
    return time.toDays() > 1
        ? time.toDays() + " days"
        : seconds.doubleValue() < 10
            ? String.format(Locale.ROOT, "%.1f s", seconds.doubleValue())
            : Durations.text(time).replaceAll("(\\d)([hms])", "$1 $2 ").replace("m", "min").strip();
  }

  public static String time(long millis) {
    return Instant.ofEpochMilli(millis)
        .truncatedTo(ChronoUnit.SECONDS)
        .toString()
        .replace("T", " ")
        .replace("Z", " UTC");
  }

  public static String time(@Nullable String instant) {
    return instant == null ? UNKNOWN : time(Instant.parse(instant).toEpochMilli());
  }

  /** Of a connection string, only where it leads. */
  public static String hosts(String address) {
    return address.replaceFirst("^mongodb(\\+srv)?://([^/@]*@)?([^/?]*).*", "$3");
  }

  public static String phase(Phase phase, boolean running) {
    return sentence(
        phase == Phase.PAUSED && !running ? "stopped" : phase.toString().replace('-', ' '));
  }

  public static String sentence(String text) {
    return text.isEmpty() ? text : Character.toUpperCase(text.charAt(0)) + text.substring(1);
  }

  /** The name of the colour that a phase is shown in. */
  public static String tone(Phase phase) {
    return switch (phase) {
      case FOLLOWING, DONE -> "good";
      case PAUSED -> "warn";
      case FAILED -> "bad";
      case CHECKING, COPYING, CATCHING_UP, INDEXING, CUTTING_OVER -> "busy";
    };
  }

  public static String indexes(Status.Collection collection) {
    return collection.indexes() == 0
        ? "none"
        : collection.indexes()
            + switch (collection.phase()) {
              case FOLLOWING -> " built";
              case INDEXING -> " building";
              default -> " to build";
            };
  }

  public static long percent(long part, long whole) {
    return whole == 0 ? 0 : Math.min(100, 100 * part / whole);
  }
}
