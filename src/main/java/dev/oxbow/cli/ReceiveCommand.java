package dev.oxbow.cli;

import dev.oxbow.job.Home;
import dev.oxbow.job.Receive;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "receive",
    description = {
      "Build and follow a target from the trail that `oxbow sync` sends to a tunnel.",
      "It takes --source, --target, --name, --mode, --until, --strict, --parallel and --config as"
          + " sync does."
    })
final class ReceiveCommand implements Callable<Integer> {
  @Mixin private JobOptions options = new JobOptions();

  @Mixin private RunOptions run = new RunOptions();

  @Override
  public Integer call() {
    return Foreground.run(
        run,
        reporter -> {
          options.provision(reporter::notice);
          return new Receive(options.receiveRequest(), Home.fromEnvironment(), reporter);
        });
  }
}
