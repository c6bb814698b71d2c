package dev.oxbow.cli;

import dev.oxbow.console.Console;
import dev.oxbow.console.Site;
import dev.oxbow.failure.Refusal;
import dev.oxbow.job.Fleet;
import dev.oxbow.job.Home;
import dev.oxbow.job.Reporter;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Path;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.stream.Stream;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "serve",
    description = {
      "Serve the web console, which sets up, runs and finishes any number of jobs.",
      "It resumes them after its own restart."
    })
final class ServeCommand implements Callable<Integer> {
  @Mixin private ConsoleOptions options = new ConsoleOptions();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Reporter reporter = options.reporter();
    Site site =
        options
            .site()
            .orElseThrow(() ->
                new Refusal("serve is the console. Give --console an address, or leave it out."));
    Home home = Home.fromEnvironment();
    var fleet = new Fleet(home, thisCommand(), reporter::notice);
    try (var _ = Console.of(fleet, site, home, reporter::notice)) {
      Runtime.getRuntime()
          .addShutdownHook(
              new Thread(() -> {
                fleet.close();
                // A signal has already fixed the JVM's own exit code, and only halt can set
                // another.
                Runtime.getRuntime().halt(ExitCode.DONE);
              }));
      fleet.resumeAll();
      new CountDownLatch(1).await();
    }
    return ExitCode.DONE;
  }

  /** This Java with its options, but with the optimizing compiler that a job needs. */
  private static List<String> thisCommand() {
    return Stream.of(
            Stream.of(Path.of(System.getProperty("java.home"), "bin", "java").toString()),
            ManagementFactory.getRuntimeMXBean().getInputArguments().stream()
                .filter(option -> !option.startsWith("-XX:TieredStopAtLevel")),
            Stream.of("-jar", System.getProperty("java.class.path")))
        .flatMap(words -> words)
        .toList();
  }
}
