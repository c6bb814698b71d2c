package dev.oxbow.cli;

import dev.oxbow.job.Home;
import dev.oxbow.job.Receive;
import dev.oxbow.job.ReceiveRequest;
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

  @Override
  public Integer call() {
    ReceiveRequest request = options.receiveRequest();
    return Foreground.run(reporter -> new Receive(request, Home.fromEnvironment(), reporter));
  }
}
