package dev.oxbow.cli;

import dev.oxbow.job.Mode;
import dev.oxbow.job.SourceTime;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.job.Until;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Selection;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;

@Command(
    name = "sync",
    description = {
      "Copy a replica set, catch up, build its indexes and follow its changes.",
      "After any interruption, the same command resumes."
    })
final class SyncCommand implements Callable<Integer> {
  @Option(
      names = "--source",
      paramLabel = "URI",
      description =
          "The replica set to read. Default: $OXBOW_SOURCE, which keeps a password out of `ps`.")
  private @Nullable String source;

  @Option(
      names = "--target",
      paramLabel = "URI",
      description = "The replica set to write. Default: $OXBOW_TARGET.")
  private @Nullable String target;

  @Option(
      names = "--include",
      paramLabel = "PATTERN",
      description =
          "Move only this: 'db' or 'db.collection', with * and ? as wildcards. Repeatable.")
  private List<String> includes = new ArrayList<>();

  @Option(
      names = "--exclude",
      paramLabel = "PATTERN",
      description = "Leave this out, even if included. Repeatable.")
  private List<String> excludes = new ArrayList<>();

  @Option(
      names = "--name",
      paramLabel = "NAME",
      description =
          "The job's name. Needed only for a second job between the same two deployments.")
  private @Nullable String name;

  @Option(
      names = "--mode",
      paramLabel = "all|copy|changes",
      description = {
        "all (default): copy, then follow.",
        "copy: end once the target is consistent and indexed.",
        "changes: follow only, from the job's checkpoint or from --from."
      })
  private Mode mode = Mode.ALL;

  @Option(
      names = "--from",
      paramLabel = "TIME",
      description =
          "With --mode changes, on a target filled another way: a time before that began. "
              + "A date ('2027-01-05 14:30', UTC unless it has a zone), '2h ago', "
              + "or an oplog timestamp (1799159400:1).")
  private @Nullable String from;

  @Option(
      names = "--until",
      paramLabel = "caught-up|DURATION|TIME",
      description =
          "End once the target has caught up, after running this long ('90m'), "
              + "or with the target as the source was at that time.")
  private @Nullable String until;

  @Option(
      names = "--strict",
      description =
          "Once following, show the target's readers only states that the source really had. "
              + "Works off a backlog more slowly.")
  private boolean strict;

  @Option(
      names = "--parallel",
      paramLabel = "N",
      description =
          "Ranges copied at once, and the most lanes for a backlog. Default: ${DEFAULT-VALUE}.")
  private int parallelism = SyncRequest.DEFAULT_PARALLELISM;

  @Override
  public Integer call() {
    Clock clock = Clock.systemUTC();
    return Foreground.run(
        new SyncRequest(
            Secrets.required(Side.SOURCE, source),
            Secrets.required(Side.TARGET, target),
            Selection.of(includes, excludes),
            name,
            mode,
            from == null ? null : SourceTime.parse("--from", from, clock),
            until == null ? new Until.Stopped() : Until.parse(until, clock),
            strict,
            parallelism));
  }
}
