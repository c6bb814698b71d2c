package dev.oxbow.job;

import dev.oxbow.apply.Vacancy;
import dev.oxbow.bson.Doc;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Spool;
import dev.oxbow.capture.Survey;
import dev.oxbow.check.Differences;
import dev.oxbow.check.Features;
import dev.oxbow.check.Findings;
import dev.oxbow.check.Health;
import dev.oxbow.check.Rights;
import dev.oxbow.check.SelectionCheck;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Handover;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Capability;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Server;
import dev.oxbow.select.Include;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;

/** Everything that is checked before a job writes. It writes nothing itself. */
public final class Preflight {
  final SyncRequest request;
  final Ends ends;
  final Ledger ledger;
  final Findings findings;
  final Feed feed;
  final Survey survey;
  private final Home home;

  /** The answer of {@code oxbow check}. */
  public record Report(boolean ready, List<Findings.Finding> findings) {}

  private Preflight(SyncRequest request, Ends ends, Home home, Findings findings, Feed feed) {
    this.request = request;
    this.ends = ends;
    this.ledger = ends.ledger();
    this.home = home;
    this.findings = findings;
    this.feed = feed;
    this.survey =
        new Survey(feed, request.selection(), warning -> findings.warn("selection", warning));
  }

  public static Report report(SyncRequest request, Home home)
      throws IOException, InterruptedException {
    var findings = new Findings();
    try {
      Ends.with(request, home, ends -> Patience.check(() -> run(request, ends, home, findings)))
          .losses()
          .forEach(loss ->
              findings.warn(
                  "refresh", "The job would " + loss + ". It asks first, or takes --yes."));
    } catch (Refusal refusal) {
      findings.block("request", String.valueOf(refusal.getMessage()));
    }
    return new Report(findings.messages(Findings.Severity.BLOCKER).isEmpty(), findings.all());
  }

  /** Refuses with every blocker, and asks before large deletes. */
  static Admission admit(
      SyncRequest request, Ends ends, Home home, Findings findings, Consent consent)
      throws IOException, InterruptedException {
    Admission admission = Patience.check(() -> run(request, ends, home, findings));
    Refusal.ifAny(findings.messages(Findings.Severity.BLOCKER));
    if (!admission.losses().isEmpty()) {
      consent.require(
          Stream.concat(
                  Stream.of("The job will, on " + request.target().hosts() + ":"),
                  admission.losses().stream().map(loss -> "  " + loss))
              .toList());
    }
    return admission;
  }

  /** What it returns counts only if the findings hold no blocker. */
  static Admission run(SyncRequest request, Ends ends, Home home, Findings findings)
      throws IOException, InterruptedException {
    JobRecord stored = ends.stored();
    Checkpoint checkpoint = ends.ledger().checkpoint().orElse(null);
    ends.ledger().handover().ifPresent(handover -> requireStillOurs(request, ends, handover));
    boolean resuming = stored != null && checkpoint != null && !request.refresh();
    Feed feed =
        stored != null && resuming
            ? Feed.of(ends.source(), Feed.Kind.valueOf(stored.feed()))
            : request.lanes() > 0
                ? Feed.of(ends.source(), Feed.Kind.CHANGE_STREAM)
                : Feed.best(ends.source());
    var preflight = new Preflight(request, ends, home, findings, feed);
    preflight.checkRequest();
    if (stored == null || checkpoint == null || !resuming) {
      return new StartCheck(preflight).admit();
    }
    Admission resumed = new ResumeCheck(preflight, stored).admit(checkpoint);
    if (!findings.messages(Findings.Severity.BLOCKER).isEmpty()) {
      return resumed;
    }
    long needed =
        Spool.reachOf(
                request.conduct().trail().placeFor(home.job(ends.name())),
                Ends.trailId(stored, ends.targetIdentity()),
                checkpoint.position())
            .timestamp();
    if (request.mayHeal() && ends.ledger().handover().isEmpty() && feed.hasOutrun(needed)) {
      return new StartCheck(preflight).heal(stored, needed);
    }
    feed.requireHistoryFrom(needed);
    findings.ok(
        "resume",
        "The job "
            + stored.name()
            + " can go on from "
            + Position.describe(checkpoint.position().timestamp())
            + ".");
    return resumed;
  }

  private static void requireStillOurs(SyncRequest request, Ends ends, Handover handover) {
    String job = ends.name();
    if (handover.isFinal()) {
      throw new Refusal(
          "The job "
              + job
              + " was "
              + (handover.kind() == Handover.Kind.PROMOTED ? "promoted" : "cut over")
              + ", and its target now belongs to the applications. Keep the old source current with"
              + " `oxbow cutover "
              + job
              + " --reverse`, or end the job with `oxbow remove "
              + job
              + "`.");
    }
    if (request.refresh()
        || request.mode() == Mode.COPY
        || !request.scope(false).equals(ends.requireStored().scope().unwidened())) {
      throw new Refusal(
          "Both sides of the job "
              + job
              + " take writes, so it takes no --refresh, no --mode copy and no other selection. To"
              + " start again from one side, end it with `oxbow remove "
              + job
              + "` and run sync --adopt from that side.");
    }
  }

  static Refusal noHistory(Deployment source) {
    String subject = "The source (" + source.endpoint().hosts() + ")";
    return new Refusal(
        source.server().can(Capability.HISTORY)
            ? subject
                + " is a standalone server, which has no oplog to read changes from. Stop its"
                + " writes and use --mode copy, or restart it with --replSet and run rs.initiate();"
                + " one member is enough."
            : subject
                + " has no oplog, and no change stream that shows every change, deletes included,"
                + " at a cluster time. Use --mode copy, then stop its writes and run the same"
                + " command with --refresh, which writes only what differs.");
  }

  private void checkRequest() throws IOException, InterruptedException {
    for (Deployment side :
        request.lanes() > 0 ? List.of(ends.source(), ends.target()) : List.<Deployment>of()) {
      Server server = side.server();
      if (server.isStandalone()
          || !server.isAtLeast(Release.V6_0)
          || !server.capabilities().stock()) {
        throw new Refusal(
            "A job on Kafka Connect needs a replica set or a sharded cluster of MongoDB 6.0 or"
                + " later on both sides, and the "
                + side.side()
                + " is none. Use `oxbow sync`.");
      }
    }
    if (feed.kind() == Feed.Kind.NONE) {
      if (request.mode() != Mode.COPY) {
        throw noHistory(ends.source());
      }
      findings.warn(
          "source",
          "The source has no history to follow, so what is written to it during the copy may be"
              + " missed. Stop its writes first; --refresh brings a later change over.");
    }
    if (request.strict()
        && (ends.source().server().isSharded() || ends.target().server().isStandalone())) {
      findings.block(
          "request",
          "--strict cannot be kept with a sharded source, whose transactions arrive shard by shard,"
              + " or with a target that has none. Leave it out.");
    }
    boolean exact =
        request.strict()
            || request.conduct().delay().isPositive()
            || request.until() instanceof Until.Time;
    if (exact && feed.missesDdl() && ends.source().server().isAtLeast(Release.V5_0)) {
      findings.block(
          "request",
          "--strict, --delay and --until TIME need exact updates, which the change streams of 5.0"
              + " do not give. Leave them out, or upgrade the source.");
    }
    if (request.conduct().delay().isPositive() && ends.source().server().isSharded()) {
      findings.warn(
          "request",
          "From a sharded source, deletes and some transactions are read again, which can keep"
              + " those documents further behind than --delay. Status shows that as catching-up.");
    }
    if (request.conduct().twoWay()) {
      Reversal.obstaclesToTwoWay(request, ends, survey.take().collections())
          .forEach(obstacle -> findings.block("two-way", obstacle));
    }
    Endpoint mirror = request.mirror();
    if (mirror != null) {
      try (Deployment deployment = Patience.connect(mirror)) {
        var _ = Patience.check(() -> CheckpointMirror.stored(deployment, ends.name()));
      }
    }
  }

  /** The checks of collections that the job is about to take on. */
  void checkCollections(
      Survey.Result found, List<CollectionSpec> collections, List<Include> includes)
      throws IOException {
    found.obstacles().forEach(obstacle -> findings.block("collections", obstacle));
    var health = new Health(feed, ends.target(), findings);
    Server target = health.checkServers();
    var onTarget = new Rights(ends.target());
    new Rights(ends.source())
        .checkSource(collections, feed.kind() == Feed.Kind.CHANGE_STREAM, findings);
    onTarget.checkTarget(collections, target.isSharded(), findings);
    var selection = new SelectionCheck(ends.source(), request.selection(), findings);
    selection.check(includes, found.collections(), found.seen(), target);
    selection.checkRenames(found.collections());
    new Features(ends.source().server(), ends.target(), target, findings)
        .check(
            collections.stream().map(target.capabilities()::fit).toList(),
            request.conduct().merge());
    new Differences(ends.source(), ends.target(), request.selection(), findings).check(collections);
    health.checkRoom(collections, found.seen(), request.conduct().limits(), home.directory());
    ends.accounts(request, warning -> findings.warn("accounts", warning))
        .preview(onTarget.mayWriteAccounts());
    var byTargetName = new HashMap<Namespace, CollectionSpec>();
    for (CollectionSpec spec : found.collections()) {
      CollectionSpec other = byTargetName.putIfAbsent(spec.namespace(), spec);
      if (other != null
          && !(request.conduct().merge()
              && Vacancy.haveSameOptions(spec.options(), other.options()))) {
        findings.block(
            "collections",
            Vacancy.sharedName(other, spec)
                + (request.conduct().merge() ? " A merge needs equal options, too." : ""));
      }
    }
    if (request.strict() && collections.stream().anyMatch(spec -> !spec.takesTransactions())) {
      findings.warn(
          "collections",
          "--strict does not cover capped collections and time series, which no transaction can"
              + " write. Read them apart from the others.");
    }
    if (ends.source().server().isSharded()
        && target.isSharded()
        && ends.source().findOne("config", Doc.json("{find: 'tags'}")).isPresent()) {
      findings.warn(
          "collections",
          "The source has zones, which name its own shards and are not carried. Define them on the"
              + " target with updateZoneKeyRange.");
    }
  }
}
