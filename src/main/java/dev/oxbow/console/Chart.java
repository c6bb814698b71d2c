package dev.oxbow.console;

import dev.oxbow.job.Chronicle;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * One figure over a job's life, as SVG paths in a box of 300 by 80.
 *
 * @param line empty if there is nothing to draw yet
 */
public record Chart(
    String title, String latest, String peak, String from, String to, String line, String area) {
  private static final int WIDTH = 300;
  private static final int HEIGHT = 80;
  private static final int TOP_MARGIN = 4;

  /** The figure between two moments, or null if it is not known. */
  private interface Figure {
    @Nullable Number of(Chronicle.Moment before, Chronicle.Moment moment);
  }

  public static List<Chart> allOf(Chronicle chronicle) {
    return List.of(
        of(chronicle, "Lag", (_, moment) -> moment.lagSeconds(), Words::seconds),
        of(
            chronicle,
            "Throughput",
            (before, moment) ->
                moment.at() == before.at()
                    ? null
                    : 1000.0
                        * (Math.max(0, moment.copied() - before.copied())
                            + Math.max(0, moment.applied() - before.applied()))
                        / (moment.at() - before.at()),
            rate -> Words.count(rate) + " docs/s"),
        of(chronicle, "Oplog headroom", (_, moment) -> moment.headroomSeconds(), Words::seconds));
  }

  private static Chart of(
      Chronicle chronicle, String title, Figure figure, Function<Double, String> words) {
    List<Chronicle.Moment> moments = chronicle.moments();
    var points = new TreeMap<Long, Double>();
    for (int i = 0; i < moments.size(); i++) {
      Number value = figure.of(moments.get(Math.max(0, i - 1)), moments.get(i));
      if (value != null) {
        points.put(moments.get(i).at(), value.doubleValue());
      }
    }
    if (points.size() < 2) {
      return new Chart(title, Words.count(null), Words.count(null), "", "", "", "");
    }
    double peak = Collections.max(points.values());
    double span = (double) (points.lastKey() - points.firstKey());
    String path =
        points.entrySet().stream()
            .map(point ->
                String.format(
                    Locale.ROOT,
                    "%.1f,%.1f",
                    WIDTH * (point.getKey() - points.firstKey()) / span,
                    HEIGHT - (peak == 0 ? 0 : (HEIGHT - TOP_MARGIN) * point.getValue() / peak)))
            .collect(Collectors.joining(" L"));
    return new Chart(
        title,
        words.apply(points.lastEntry().getValue()),
        words.apply(peak),
        clock(points.firstKey(), span),
        clock(points.lastKey(), span),
        "M" + path,
        "M0," + HEIGHT + " L" + path + " L" + WIDTH + "," + HEIGHT + " Z");
  }

  private static String clock(long millis, double spanMillis) {
    return Words.time(millis)
        .substring(spanMillis > Duration.ofHours(12).toMillis() ? 0 : "2000-01-01 ".length());
  }
}
