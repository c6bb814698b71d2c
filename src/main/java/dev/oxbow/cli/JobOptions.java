package dev.oxbow.cli;

import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.job.Conduct;
import dev.oxbow.job.Mode;
import dev.oxbow.job.SourceTime;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.job.Until;
import dev.oxbow.mongo.Side;
import java.time.Clock;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/**
 * The options that describe a job. {@code check} takes the same as {@code sync}, so that it can
 * check any of them.
 */
final class JobOptions {
  @Mixin private PairOptions pair = new PairOptions();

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
  private @Nullable Mode mode;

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
      names = "--refresh",
      description =
          "Bring an earlier copy up to date by comparing both sides, with no need of the oplog."
              + " Ends when that is done, unless --mode or --until is given.")
  private boolean refresh;

  @Option(
      names = "--adopt",
      description =
          "Take over collections that were filled another way: compare them with the source, and"
              + " write what differs.")
  private boolean adopt;

  @Option(
      names = "--two-way",
      description =
          "After the copy, carry writes both ways. The last writer wins; see `oxbow conflicts`.")
  private boolean twoWay;

  @Option(
      names = "--merge",
      description = "Add to collections that hold others' documents. A clash of _id stops the job.")
  private boolean merge;

  @Option(
      names = "--ddl",
      paramLabel = "apply|stop|skip",
      description = "What to do about the source's DDL. Default: apply.")
  private DdlPolicy.Action ddl = DdlPolicy.Action.APPLY;

  @Option(
      names = "--drops",
      paramLabel = "apply|stop|skip",
      description = "The same for drops of collections, views and databases. Default: as --ddl.")
  private DdlPolicy.@Nullable Action drops;

  @Option(
      names = "--delay",
      paramLabel = "DURATION",
      description = "Once consistent, keep the target this far behind the source.")
  private String delay = "0";

  @Option(
      names = "--checkpoint",
      paramLabel = "URI",
      description =
          "Also keep a copy of the checkpoint in mongodb://HOST/DATABASE.COLLECTION. Default:"
              + " $OXBOW_CHECKPOINT.")
  private @Nullable String checkpoint;

  SyncRequest request() {
    Clock clock = Clock.systemUTC();
    return new SyncRequest(
        Secrets.required(Side.SOURCE, pair.source),
        Secrets.required(Side.TARGET, pair.target),
        pair.selection(),
        name,
        mode != null ? mode : refresh && until == null ? Mode.COPY : Mode.ALL,
        from == null ? null : SourceTime.parse("--from", from, clock),
        until == null ? new Until.Stopped() : Until.parse(until, clock),
        strict,
        pair.parallelism,
        new Conduct(
            new DdlPolicy(ddl, drops == null ? ddl : drops),
            pair.accounts,
            Conduct.durationOf("--delay", delay),
            pair.rate,
            pair.maxLoad,
            merge,
            twoWay),
        refresh,
        adopt,
        Secrets.given(Side.CHECKPOINT, checkpoint).orElse(null));
  }
}
