package dev.oxbow.cli;

import dev.oxbow.failure.Refusal;
import dev.oxbow.job.Consent;
import java.util.List;
import picocli.CommandLine.Option;

/** Gets the operator's consent, on a terminal or by {@code --yes}. */
final class Asking implements Consent {
  @Option(names = "--yes", description = "Do not ask before deleting.")
  private boolean yes;

  @Override
  public void require(List<String> lines) {
    lines.forEach(line -> System.err.println(Text.oneLine(line)));
    if (yes) {
      return;
    }
    String answer =
        Terminal.find()
            .orElseThrow(() -> new Refusal("Nothing was changed. Add --yes to go ahead."))
            .readLine("Go ahead? [y/N] ");
    if (answer == null || !answer.strip().matches("(?i)y(es)?")) {
      throw new Refusal("Nothing was changed.");
    }
  }
}
