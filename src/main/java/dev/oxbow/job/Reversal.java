package dev.oxbow.job;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Survey;
import dev.oxbow.check.Findings;
import dev.oxbow.check.Rights;
import dev.oxbow.cutover.Clients;
import dev.oxbow.cutover.Writes;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Handover;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.NamespacePattern;
import dev.oxbow.select.Selection;
import dev.oxbow.twoway.Exchange;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Turns a job around after its switch, so that the old source follows the new one with no copy. */
final class Reversal {
  private static final Duration QUIET = Duration.ofSeconds(2);
  private static final int MOST_WAITS_FOR_QUIET = 15;

  /** Those of the job that goes back: its target is the old source. */
  private final Ends ends;

  private final Handover handover;
  private final Writes late;
  private final boolean wasConsistent;

  private Reversal(Ends ends, Handover handover, Writes late, boolean wasConsistent) {
    this.ends = ends;
    this.handover = handover;
    this.late = late;
    this.wasConsistent = wasConsistent;
  }

  /** The request for the way back. Refuses if there is none. It writes nothing. */
  static SyncRequest requestFor(SyncRequest forward, Ends ends) throws InterruptedException {
    if (forward.conduct().merge()
        || ends.target().server().isStandalone()
        || ends.source().server().isStandalone()) {
      throw new Refusal(
          "The job cannot be reversed: "
              + (forward.conduct().merge()
                  ? "its target holds other sources' documents too"
                  : "a standalone server has no history to follow")
              + ". Leave --reverse out.");
    }
    Selection back = forward.selection().inverse();
    Feed feed = Feed.best(ends.target());
    Survey.Result found = new Survey(feed, back, _ -> {}).take();
    var ours = new HashSet<Namespace>();
    var obstacles = new ArrayList<String>();
    for (CollectionSpec spec :
        new Survey(Feed.best(ends.source()), forward.selection(), _ -> {}).take().collections()) {
      ours.add(spec.namespace());
      if (!back.contains(spec.namespace())
          || !back.targetOf(spec.namespace()).equals(spec.sourceName())) {
        obstacles.add(
            "The selection cannot be reversed: its patterns would not take "
                + spec.namespace()
                + " back to "
                + spec.sourceName()
                + ". Leave --reverse out.");
      }
    }
    ends.ledger().collections().stream()
        .filter(record -> record.stage() != CollectionRecord.Stage.KEPT)
        .forEach(record -> ours.add(record.spec().namespace()));
    Optional<Handover> handover = ends.ledger().handover();
    if (handover.isPresent() && feed.hasHistoryFrom(handover.get().since().timestamp())) {
      Survey.Reshuffle since =
          new Survey(feed, back, _ -> {})
              .reshuffleBetween(handover.get().since().timestamp(), found.at());
      ours.addAll(since.created());
      ours.addAll(since.names());
    }
    // What the target had for itself stays there.
    Set<String> ourDatabases = ours.stream().map(Namespace::database).collect(Collectors.toSet());
    List<NamespacePattern> others =
        found.collections().stream()
            .filter(spec -> !spec.isView() || !ourDatabases.contains(spec.sourceName().database()))
            .map(CollectionSpec::sourceName)
            .filter(name -> !ours.contains(name))
            .map(name ->
                new NamespacePattern(
                    name.database(),
                    ourDatabases.contains(name.database()) ? name.collection() : "*"))
            .toList();
    Stream<NamespacePattern> otherJobs =
        Ledger.jobs(ends.target()).stream()
            .filter(job -> !job.name().equals(ends.name()))
            .flatMap(job -> new Ledger(ends.target(), job.name()).collections().stream())
            .map(record -> record.spec().namespace())
            .filter(name -> back.contains(name) && !ours.contains(name))
            .map(name -> new NamespacePattern(name.database(), name.collection()));
    Selection selection = back.excluding(Stream.concat(others.stream(), otherJobs).toList());
    List<CollectionSpec> moving =
        found.collections().stream().filter(spec -> selection.contains(spec.sourceName())).toList();
    var findings = new Findings();
    new Rights(ends.source()).checkTarget(moving, false, findings);
    obstacles.addAll(findings.messages(Findings.Severity.BLOCKER));
    obstacles.addAll(
        others.isEmpty()
            ? found.obstacles()
            : new Survey(feed, selection, _ -> {}).take().obstacles());
    if (!ends.source().server().isAtLeast(Release.V4_2)) {
      obstacles.add("The source is older than 4.2, and cannot be a target. Leave --reverse out.");
    }
    Refusal.ifAny(obstacles);
    return forward.reversed(ends.name(), selection, !ends.target().server().isSharded());
  }

  static List<String> obstaclesToTwoWay(
      SyncRequest request, Ends ends, List<CollectionSpec> collections) {
    var obstacles =
        new ArrayList<>(
            Exchange.obstacles(ends.source().server(), ends.target().server(), collections));
    if (request.conduct().merge()) {
      obstacles.add("A job that merges cannot carry writes back. Use a plain cutover.");
    }
    try {
      var _ = request.selection().inverse();
    } catch (Refusal oneWay) {
      obstacles.add(String.valueOf(oneWay.getMessage()));
    }
    var findings = new Findings();
    new Rights(ends.source())
        .checkTarget(
            collections.stream()
                .map(spec -> spec.named(spec.namespace(), spec.sourceName()))
                .toList(),
            false,
            findings);
    obstacles.addAll(findings.messages(Findings.Severity.BLOCKER));
    return obstacles;
  }

  /** The switch of a job of this name, from the other deployment to this one. */
  static Optional<Handover> handoverOn(Deployment deployment, String job, Identity other) {
    return Ledger.jobsIfAllowed(deployment).stream()
        .filter(record -> record.name().equals(job) && record.source().isSameAs(other))
        .findAny()
        .flatMap(_ -> new Ledger(deployment, job).handover())
        .filter(Handover::isFinal);
  }

  /** Present if a job between these ends would be the way back of one that was switched. */
  static Optional<Reversal> find(Ends ends, Feed feed) throws InterruptedException {
    Handover handover = handoverOn(ends.source(), ends.name(), ends.targetIdentity()).orElse(null);
    if (handover == null) {
      return Optional.empty();
    }
    var forward = new Ledger(ends.source(), ends.name());
    JobRecord job = forward.stored().orElseThrow();
    Position held = forward.checkpoint().orElseThrow().position();
    Feed old = Feed.of(ends.target(), Feed.Kind.valueOf(job.feed()));
    if (!feed.hasHistoryFrom(handover.since().timestamp())
        || !old.hasHistoryFrom(held.timestamp())) {
      throw new Refusal(
          "An oplog no longer reaches back to the switch of the job "
              + job.name()
              + ", so Oxbow cannot tell what each side has had since. Dump the old source if it may"
              + " hold writes that you need, run `oxbow remove "
              + job.name()
              + "`, and sync back to it with --adopt.");
    }
    Selection selection =
        Selection.of(job.scope().includes(), job.scope().excludes(), job.scope().renames());
    var late = new Writes(old, selection, job.name(), held);
    for (int waits = 0; late.readOn(); waits++) {
      if (waits == MOST_WAITS_FOR_QUIET) {
        throw new Refusal(
            "The old source is still being written to: "
                + late
                + new Clients(ends.target(), selection).behind(late)
                + ". Stop those applications, then run the same command again.");
      }
      Thread.sleep(QUIET);
    }
    return Optional.of(
        new Reversal(
            ends,
            handover,
            late,
            handover.kind() != Handover.Kind.PROMOTED || forward.isConsistent()));
  }

  Position start() {
    return handover.since();
  }

  boolean isExact() {
    return handover.exact();
  }

  /** Whether the old source may differ in this collection from what the new one began with. */
  boolean hasDiverged(Namespace onOldSource) {
    return !wasConsistent || late.names().contains(onOldSource);
  }

  /** Before the first write to the old source. */
  void saveLateWrites(Home home, Reporter reporter) throws IOException, InterruptedException {
    if (late.count() > 0) {
      Path file =
          home.folder("unreplicated")
              .resolve(ends.name() + "-" + System.currentTimeMillis() + ".jsonl");
      late.save(file);
      reporter.notice(
          "The old source has "
              + late
              + ", which the new one never got. Those documents are saved in "
              + file
              + ", and are now made equal to the new source's.");
    }
  }

  /** Forgets the job that came this way, once the one that goes back is on record. */
  static void retireForward(Ends ends) {
    if (handoverOn(ends.source(), ends.name(), ends.targetIdentity()).isPresent()) {
      try (Deployment primary = Deployment.connect(ends.source().endpoint().as(Side.TARGET))) {
        new Ledger(primary, ends.name()).delete();
      }
    }
  }
}
