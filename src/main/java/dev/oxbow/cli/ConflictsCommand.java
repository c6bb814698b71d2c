package dev.oxbow.cli;

import dev.oxbow.job.ConflictLog;
import dev.oxbow.job.SavedJob;
import dev.oxbow.mongo.Side;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "conflicts",
    description =
        "Print the versions that lost to a later write on the other side, as a line of JSON each.")
final class ConflictsCommand implements Callable<Integer> {
  @Mixin private JobName job = new JobName();

  @Option(
      names = "--source",
      paramLabel = "URI",
      description = "Needed if the source has a password, or the job is not on this machine.")
  private @Nullable String source;

  @Option(names = "--target", paramLabel = "URI", description = "The same for the target.")
  private @Nullable String target;

  @Override
  public Integer call() throws IOException {
    String name = job.name;
    if (name != null && source != null && target != null) {
      ConflictLog.forEach(
          name,
          List.of(Secrets.required(Side.SOURCE, source), Secrets.required(Side.TARGET, target)),
          System.out::println);
    } else {
      SavedJob saved = job.find().saved();
      ConflictLog.forEach(
          saved.name(),
          List.of(
              Secrets.orSaved(Side.SOURCE, source, saved.source()),
              Secrets.orSaved(Side.TARGET, target, saved.target())),
          System.out::println);
    }
    return ExitCode.DONE;
  }
}
