package dev.oxbow.cli;

import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.events.Format;
import dev.oxbow.failure.Refusal;
import dev.oxbow.job.Conduct;
import dev.oxbow.job.Home;
import dev.oxbow.job.Mode;
import dev.oxbow.job.ReceiveRequest;
import dev.oxbow.job.SendRequest;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.job.TrailOptions;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Side;
import dev.oxbow.peers.TakeOver;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import dev.oxbow.tunnel.Address;
import java.io.IOException;
import java.time.Clock;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParseResult;
import picocli.CommandLine.Spec;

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
      names = "--trail",
      paramLabel = "DIR",
      description =
          "Where changes wait for the target. Default: under $OXBOW_HOME. Set $OXBOW_TRAIL_KEY to"
              + " encrypt them.")
  private @Nullable String trail;

  @Option(
      names = "--trail-limit",
      paramLabel = "SIZE",
      description = "The most that they may take. Default: ${DEFAULT-VALUE}.")
  private String trailLimit = TrailOptions.USUAL_LIMIT;

  @Option(
      names = "--format",
      paramLabel = "trail|json|bson",
      description =
          "For a file: or kafka:// target: the trail for `oxbow receive` (default), or an event for"
              + " each change.")
  private @Nullable Format format;

  @Option(
      names = "--full-document",
      description =
          "Add to each update's event the document as the source has it when that is sent.")
  private boolean wholeDocuments;

  @Spec(Spec.Target.MIXEE)
  private @Nullable CommandSpec command;

  @Option(
      names = "--checkpoint",
      paramLabel = "URI",
      description =
          "Also keep a copy of the checkpoint in mongodb://HOST/DATABASE.COLLECTION. Default:"
              + " $OXBOW_CHECKPOINT.")
  private @Nullable String checkpoint;

  @Option(
      names = "--take-over",
      paramLabel = "URI|FILE",
      description =
          "Go on from another tool's checkpoint, if there is one: MongoShake's"
              + " mongodb://HOST/DATABASE.COLLECTION, or mongo-connector's oplog.timestamp.")
  private @Nullable String takeOver;

  /**
   * Changes the options to go on from another tool's checkpoint. Says whether a MongoDB target is
   * then to be verified.
   */
  boolean takeOver(Consumer<String> notices) throws IOException, InterruptedException {
    if (takeOver == null || adopt || refresh) {
      return false;
    }
    Address address = Secrets.address(Side.TARGET, pair.target).orElse(null);
    Endpoint target = address == null ? Secrets.required(Side.TARGET, pair.target) : null;
    boolean needsStart = mode() == Mode.CHANGES && from == null;
    TakeOver found =
        TakeOver.find(
            takeOver,
            Secrets.required(Side.SOURCE, pair.source),
            source -> Home.fromEnvironment().hasJob(name, source, String.valueOf(address), target),
            needsStart,
            notices);
    boolean takesEvents = address != null && !address.isSearch();
    switch (found.finding()) {
      case BEGUN -> from = null;
      case NO_CHECKPOINT -> from = needsStart ? String.valueOf(found.from()) : from;
      case CHECKPOINT -> {
        mode = Mode.CHANGES;
        from = String.valueOf(found.from());
        adopt = address != null && !takesEvents;
      }
      case OUTRUN -> {
        if (takesEvents) {
          throw new Refusal(
              "The changes since that checkpoint are gone, and messages cannot make up for them."
                  + " Fill the consumers another way, and delete the checkpoint.");
        }
        mode = Mode.ALL;
        from = null;
        adopt = true;
      }
    }
    return address == null && (found.finding() == TakeOver.Finding.CHECKPOINT || adopt);
  }

  Optional<Address> sourceAddress() {
    return Secrets.address(Side.SOURCE, pair.source);
  }

  /** For a receiver that reads its source through a trail of its own. */
  void readThrough(Address trail, String job) {
    pair.source = trail.toString();
    name = job;
  }

  Optional<String> name() {
    return Optional.ofNullable(name);
  }

  SyncRequest request() {
    return request(0);
  }

  /** For Kafka Connect, where even a refresh goes on to follow. */
  SyncRequest requestInLanes(int lanes) {
    refuse("only for a job that runs in this process", "--trail", "--trail-limit", "--take-over");
    mode = mode == null ? Mode.ALL : mode;
    return request(lanes);
  }

  private SyncRequest request(int lanes) {
    refuse("only for a target that takes events", "--format", "--full-document");
    return new SyncRequest(
        Secrets.required(Side.SOURCE, pair.source),
        Secrets.required(Side.TARGET, pair.target),
        pair.selection(),
        name,
        mode(),
        from(),
        until(),
        strict,
        pair.parallelism,
        conduct(),
        refresh,
        adopt,
        Secrets.given(Side.CHECKPOINT, checkpoint).orElse(null),
        lanes);
  }

  void provision(Consumer<String> notices) {
    Secrets.provision(pair.target, notices);
  }

  /** Present if the target is not a MongoDB deployment. */
  Optional<SendRequest> sendRequest() {
    return Secrets.address(Side.TARGET, pair.target)
        .map(target -> {
          refuse(
              "only for a job that reaches its target's MongoDB",
              "--strict",
              "--two-way",
              "--merge",
              "--delay",
              "--checkpoint");
          if (!target.isSearch()) {
            refuse(
                "only for a target that can be compared with the source", "--refresh", "--adopt");
          }
          return new SendRequest(
              Secrets.required(Side.SOURCE, pair.source),
              target,
              pair.selection(),
              name,
              mode(),
              from(),
              until(),
              pair.parallelism,
              conduct(),
              format,
              wholeDocuments,
              adopt
                  ? SendRequest.Compare.ANY_INDEXES
                  : refresh ? SendRequest.Compare.OWN_INDEXES : SendRequest.Compare.NO);
        });
  }

  ReceiveRequest receiveRequest() {
    refuse(
        "for the `oxbow sync` that writes the trail",
        "--include",
        "--exclude",
        "--rename",
        "--accounts",
        "--mask-key",
        "--rate",
        "--max-load",
        "--ddl",
        "--drops",
        "--from",
        "--trail",
        "--trail-limit",
        "--format",
        "--full-document",
        "--take-over");
    refuse(
        "only for a job that reaches its source",
        "--refresh",
        "--adopt",
        "--two-way",
        "--merge",
        "--delay",
        "--checkpoint");
    Address source =
        Secrets.address(Side.SOURCE, pair.source)
            .orElseThrow(() ->
                new Refusal(
                    "A receiver reads a trail. Give --source one of file:DIR, oxbow://HOST:PORT and"
                        + " kafka://BROKERS/TOPIC, or use `oxbow sync`."));
    return new ReceiveRequest(
        source,
        Secrets.required(Side.TARGET, pair.target),
        name,
        mode(),
        until(),
        strict,
        pair.parallelism);
  }

  private void refuse(String why, String... options) {
    ParseResult given = Objects.requireNonNull(command).commandLine().getParseResult();
    Stream.of(options)
        .filter(given::hasMatchedOption)
        .findFirst()
        .ifPresent(option -> {
          throw new Refusal(option + " is " + why + ". Leave it out.");
        });
  }

  private Mode mode() {
    return mode != null ? mode : refresh && until == null ? Mode.COPY : Mode.ALL;
  }

  private @Nullable SourceTime from() {
    return from == null ? null : SourceTime.parse("--from", from, Clock.systemUTC());
  }

  private Until until() {
    return until == null ? new Until.Stopped() : Until.parse(until, Clock.systemUTC());
  }

  private Conduct conduct() {
    return new Conduct(
        new DdlPolicy(ddl, drops == null ? ddl : drops),
        pair.accounts,
        Conduct.durationOf("--delay", delay),
        pair.rate,
        pair.maxLoad,
        merge,
        twoWay,
        TrailOptions.of(trail, trailLimit));
  }
}
