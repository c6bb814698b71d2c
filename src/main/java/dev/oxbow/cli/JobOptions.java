package dev.oxbow.cli;

import dev.oxbow.accounts.Accounts;
import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.job.Conduct;
import dev.oxbow.job.Mode;
import dev.oxbow.job.SourceTime;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.job.Until;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Selection;
import java.time.Clock;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/**
 * The options that describe a job. {@code check} takes the same as {@code sync}, so that it can
 * check any of them.
 */
final class JobOptions {
  @Option(
      names = "--source",
      paramLabel = "URI",
      description =
          "The deployment to read. Default: $OXBOW_SOURCE, which keeps a password out of `ps`.")
  private @Nullable String source;

  @Option(
      names = "--target",
      paramLabel = "URI",
      description = "The deployment to write. Default: $OXBOW_TARGET.")
  private @Nullable String target;

  @Option(
      names = "--include",
      paramLabel = "PATTERN|JSON",
      description =
          "Move only this: 'db' or 'db.collection', with * and ? as wildcards. Or a JSON object"
              + " with \"namespace\" and any of \"filter\", \"to\", \"keep\", \"drop\", \"masks\""
              + " and \"shardKey\". Repeatable.")
  private List<String> includes = new ArrayList<>();

  @Option(
      names = "--exclude",
      paramLabel = "PATTERN",
      description = "Leave this out, even if included. Repeatable.")
  private List<String> excludes = new ArrayList<>();

  @Option(
      names = "--rename",
      paramLabel = "FROM=TO",
      description =
          "Another name on the target: 'shop=archive' or 'shop.log_*=logs.*'. Repeatable.")
  private List<String> renames = new ArrayList<>();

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
      names = "--parallel",
      paramLabel = "N",
      description =
          "Ranges copied at once, and the most lanes for a backlog. Default: ${DEFAULT-VALUE}.")
  private int parallelism = SyncRequest.DEFAULT_PARALLELISM;

  @Option(
      names = "--refresh",
      description =
          "Bring an earlier copy up to date by comparing both sides, with no need of the oplog."
              + " Ends when that is done, unless --mode or --until is given.")
  private boolean refresh;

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
      names = "--accounts",
      paramLabel = "all|selected|none",
      description =
          "The users and roles to carry; 'selected' is those of the selected databases. Default:"
              + " all if the whole source moves as it is, else none.")
  private Accounts.@Nullable Choice accounts;

  @Option(
      names = "--delay",
      paramLabel = "DURATION",
      description = "Once consistent, keep the target this far behind the source.")
  private String delay = "0";

  @Option(
      names = "--rate",
      paramLabel = "RATE",
      description = "The most to copy a second: documents ('5000') or bytes ('20MB/s').")
  private @Nullable String rate;

  @Option(
      names = "--max-load",
      paramLabel = "N",
      description =
          "Slow the copy to a batch a second while others run more operations than this on the"
              + " source. 0 turns that off. Default: ${DEFAULT-VALUE}.")
  private int maxLoad = Conduct.USUAL_MAX_LOAD;

  @Option(
      names = "--checkpoint",
      paramLabel = "URI",
      description =
          "Also keep a copy of the checkpoint in mongodb://HOST/DATABASE.COLLECTION. Default:"
              + " $OXBOW_CHECKPOINT.")
  private @Nullable String checkpoint;

  @Option(
      names = "--mask-key",
      paramLabel = "SECRET",
      description = "The key for masks. Default: $OXBOW_MASK_KEY, which keeps it out of `ps`.")
  private @Nullable String maskKey;

  /** Read before the command line is parsed. */
  @Option(
      names = ConfigFile.OPTION,
      paramLabel = "FILE",
      description =
          "A YAML file with any of these options, and $${NAME} for a variable of the environment.")
  @Nullable String config;

  SyncRequest request() {
    Clock clock = Clock.systemUTC();
    return new SyncRequest(
        Secrets.required(Side.SOURCE, source),
        Secrets.required(Side.TARGET, target),
        Selection.of(includes, excludes, renames).keyedBy(Secrets.maskKey(maskKey)),
        name,
        mode != null ? mode : refresh && until == null ? Mode.COPY : Mode.ALL,
        from == null ? null : SourceTime.parse("--from", from, clock),
        until == null ? new Until.Stopped() : Until.parse(until, clock),
        strict,
        parallelism,
        new Conduct(
            new DdlPolicy(ddl, drops == null ? ddl : drops),
            accounts,
            Conduct.delayOf(delay),
            rate,
            maxLoad,
            merge),
        refresh,
        Secrets.given(Side.CHECKPOINT, checkpoint).orElse(null));
  }
}
