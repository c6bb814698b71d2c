package dev.oxbow.cli;

import dev.oxbow.job.Home;
import dev.oxbow.job.Send;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;

@Command(
    name = "sync",
    description = {
      "Copy a deployment, catch up, build its indexes and follow its changes.",
      "After any interruption, the same command resumes."
    })
final class SyncCommand implements Callable<Integer> {
  @Mixin private JobOptions options = new JobOptions();
  @Mixin private Asking asking = new Asking();

  @Override
  public Integer call() {
    return options
        .sendRequest()
        .map(request ->
            Foreground.run(reporter -> new Send(request, Home.fromEnvironment(), reporter)))
        .orElseGet(() -> Foreground.run(options.request(), asking));
  }
}
