package dev.oxbow.cli;

import dev.oxbow.console.Pages;
import dev.oxbow.failure.Refusal;
import dev.oxbow.job.Json;
import dev.oxbow.job.Snapshot;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "report",
    description =
        "Write one HTML file with what a job moved, its timings, charts and verification. It"
            + " contacts no server.")
final class ReportCommand implements Callable<Integer> {
  @Mixin private JobName job = new JobName();

  @Option(names = "--output", paramLabel = "FILE.html", description = "The report.")
  private @Nullable Path output;

  @Option(
      names = "--save-snapshot",
      paramLabel = "FILE.json",
      description = "Write all that a report needs, to carry to another machine.")
  private @Nullable Path saved;

  @Option(
      names = "--snapshot",
      paramLabel = "FILE.json",
      description = "Report on such a file, in place of a job.")
  private @Nullable Path snapshot;

  @Override
  public Integer call() throws IOException {
    if ((output == null && saved == null) || (snapshot != null && job.name != null)) {
      throw new Refusal(
          "A report needs --output or --save-snapshot, and either a job or --snapshot. See `oxbow"
              + " report --help`.");
    }
    Snapshot taken = snapshot != null ? Snapshot.read(snapshot) : Snapshot.of(job.find());
    if (saved != null) {
      write(saved, Json.pretty(taken));
    }
    if (output != null) {
      write(output, Pages.report(taken));
    }
    return ExitCode.DONE;
  }

  private static void write(Path file, String text) {
    try {
      Files.writeString(file, text);
    } catch (IOException failed) {
      throw new Refusal(
          file
              + " cannot be written ("
              + failed.getClass().getSimpleName()
              + "). Name a file in a directory that you may write to.");
    }
    System.out.println("Wrote " + file + ".");
  }
}
