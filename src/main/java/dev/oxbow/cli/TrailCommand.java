package dev.oxbow.cli;

import dev.oxbow.job.TrailListing;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(name = "trail", description = "Look into a trail.", subcommands = TrailCommand.Print.class)
final class TrailCommand {
  @Command(
      name = "print",
      description = "Print a trail's records, as a line of Extended JSON each.")
  static final class Print implements Callable<Integer> {
    @Parameters(
        paramLabel = "DIR",
        description = "A file: tunnel's directory, or a job's own trail.")
    private String directory = "";

    @Option(names = "--namespace", paramLabel = "PATTERN", description = "Only these collections.")
    private @Nullable String namespace;

    @Option(names = "--id", paramLabel = "JSON", description = "Only this _id, in Extended JSON.")
    private @Nullable String id;

    @Option(names = "--from", paramLabel = "TIME", description = "Only from this time on.")
    private @Nullable String from;

    @Option(names = "--until", paramLabel = "TIME", description = "Only up to this time.")
    private @Nullable String until;

    @Override
    public Integer call() throws IOException {
      var out = new PrintWriter(System.out, false, StandardCharsets.UTF_8);
      try {
        TrailListing.print(directory, namespace, id, from, until, out::println);
      } finally {
        out.flush();
      }
      return ExitCode.DONE;
    }
  }
}
