package dev.oxbow.bench;

import java.time.Duration;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/** Prints results as the Markdown that docs/benchmark.md holds. */
final class Table {
  private Table() {}

  static void heading(String title, String... columns) {
    System.out.println(
        "\n"
            + title
            + "\n\n| "
            + String.join(" | ", columns)
            + " |\n"
            + "|---".repeat(columns.length)
            + "|");
  }

  static void row(Object... cells) {
    for (Object cell : cells) {
      System.out.print("| " + cell + " ");
    }
    System.out.println("|");
  }

  static String number(double value, int decimals) {
    return String.format(Locale.ROOT, "%,." + decimals + "f", value);
  }

  /** The rate of some work, as a share of a ceiling's. */
  static String share(Rig.Cost ceiling, Rig.Cost own) {
    return ceiling == null ? "" : percent(ceiling.elapsed(), own.elapsed());
  }

  static String percent(Duration part, Duration whole) {
    return number(100.0 * part.toNanos() / whole.toNanos(), 0) + "%";
  }

  static String ratio(Rig.Cost tools, Rig.Cost own) {
    return tools == null ? "" : number(tools.seconds() / own.seconds(), 1) + "x";
  }

  static String microsEach(Duration cpu, int documents) {
    return number(cpu.toNanos() / 1e3 / documents, 0);
  }

  static Rig.Cost median(List<Rig.Cost> costs) {
    return costs.stream()
        .sorted(Comparator.comparing(Rig.Cost::elapsed))
        .toList()
        .get(costs.size() / 2);
  }
}
