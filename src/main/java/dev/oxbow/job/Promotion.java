package dev.oxbow.job;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.Expiry;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Salvage;
import dev.oxbow.cutover.Fence;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Epoch;
import dev.oxbow.ledger.Handover;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Topology;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.time.Clock;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Hands a mirror to the applications when its source is gone. It needs only the target, and can be
 * run again.
 */
public final class Promotion {
  private static final int MOST_GAPS = 10;
  private static final long QUEUE_BYTES = 24 << 20;

  private final Home home;
  private final Consent consent;
  private boolean agreed;

  public Promotion(Home home, Consent consent) {
    this.home = home;
    this.consent = consent;
  }

  /**
   * Takes the job from whichever process has it.
   *
   * @param name null if the target has only one job
   */
  public Answer promote(@Nullable String name, Endpoint endpoint)
      throws IOException, InterruptedException {
    try (Deployment target = Patience.connect(endpoint)) {
      Identity identity = Patience.check(() -> Topology.identify(target));
      JobRecord job = pick(name, Patience.check(() -> Ledger.jobs(target)));
      JobFiles files = home.job(job.name());
      if (files
          .savedIfAny()
          .filter(saved -> !saved.targetIdentity().isSameAs(identity))
          .isPresent()) {
        throw new Refusal(
            "The job "
                + job.name()
                + " on this machine writes to another deployment than "
                + endpoint.hosts()
                + ". Check --target.");
      }
      var ledger = new Ledger(target, job.name());
      if (Patience.check(ledger::checkpoint).isEmpty()) {
        throw new Refusal(
            "The job "
                + job.name()
                + " has copied nothing, so there is nothing to promote. Forget it with `oxbow"
                + " remove`.");
      }
      var _ = new Remote(files).stop();
      try (var _ = files.lock()) {
        if (!files.exists()) {
          files.save(SavedJob.of(job, endpoint, identity));
        }
        return Patience.resuming(() -> promote(ledger, job, files));
      }
    }
  }

  private static JobRecord pick(@Nullable String name, List<JobRecord> all) {
    List<JobRecord> jobs =
        all.stream().filter(job -> !job.name().endsWith(Ledger.wayBack(""))).toList();
    List<JobRecord> named =
        jobs.stream().filter(job -> name == null || job.name().equals(name)).toList();
    if (named.size() != 1) {
      throw new Refusal(
          jobs.isEmpty()
              ? "No job writes to this target. Check --target."
              : "Name one of the target's jobs: "
                  + String.join(", ", jobs.stream().map(JobRecord::name).toList())
                  + ".");
    }
    return named.getFirst();
  }

  private Answer promote(Ledger ledger, JobRecord job, JobFiles files)
      throws IOException, InterruptedException {
    var lines = new ArrayList<String>();
    if (new Fence(ledger.target()).stands()) {
      lines.add(Fences.lift(files, ledger.target()));
    }
    if (ledger.handover().filter(Handover::isFinal).isEmpty()) {
      // The trail may complete a window that is half written.
      if (!Lease.isHeld(ledger) && ledger.checkpoint().orElseThrow().isClean()) {
        requireConsistent(ledger);
      }
      Lease.revoke(ledger);
      try (Lease lease = Lease.take(ledger, job, files.holder());
          Epoch epoch = lease.beginEpoch(0);
          var crew = new Crew()) {
        crew.start(lease::keep);
        Entries entries = epoch.entries().getFirst();
        ledger.redo();
        Optional<Handover> twoWay = ledger.handover();
        if (twoWay.isEmpty()) {
          complete(ledger, lease, entries, job, files, crew)
              .ifPresent(rest -> lines.add("Warning: " + rest));
          requireConsistent(ledger);
          ledger.collections().forEach(record -> Expiry.release(ledger.target(), record));
        }
        lease.record(
            new Handover(
                Handover.Kind.PROMOTED,
                twoWay
                    .map(Handover::since)
                    .orElseGet(() -> Position.after(Feed.best(ledger.target()).committed())),
                twoWay.isEmpty()));
      }
    }
    Position held = ledger.checkpoint().orElseThrow().position();
    files.change(state -> state.ended(job.source(), Switchover.End.at(held, null)));
    lines.add("Promoted " + job.name() + ": no process writes for it any more.");
    if (!ledger.isConsistent()) {
      lines.add("Warning: the target is not consistent. " + gaps(ledger));
    }
    lines.addAll(Hold.lastWords(ledger.target().endpoint(), held));
    lines.add(
        "When the old source returns, `oxbow cutover "
            + job.name()
            + " --reverse` saves its later writes to a file, and makes it follow.");
    return Answer.of(Answer.Outcome.DONE, lines);
  }

  /**
   * Runs the DDL that was pending, applies what the trail holds, and builds the indexes. Says what
   * it had to leave.
   */
  private static Optional<String> complete(
      Ledger ledger, Lease lease, Entries entries, JobRecord job, JobFiles files, Crew crew)
      throws IOException, InterruptedException {
    // One lane is enough, and shares the checkpoint's session.
    var applier =
        new Applier(
            ledger,
            lease,
            List.of(entries, entries),
            new Applier.Settings(
                false,
                job.scope().merge(),
                files.directory(),
                ReplyBudget.ofHeap(),
                new WindowSize()));
    applier.recover(_ -> {});
    Optional<String> left = Optional.empty();
    SavedJob saved = files.saved();
    // What a delay or an end time has held back may be the very mistake that the target is to be
    // spared.
    boolean wantsAll =
        saved.conduct().delay().isZero()
            && (saved.until() == null
                || !(Until.parse(saved.until(), Clock.systemUTC()) instanceof Until.Time));
    // The trail of a divided job's lead lacks its lanes' changes.
    if (wantsAll
        && job.lanes() == 0
        && applier.collections().stream().allMatch(TargetCollection::isConsistent)) {

      var salvage =
          new Salvage(
              saved.conduct().trail().placeFor(files),
              Ends.trailId(job, saved.targetIdentity()),
              applier.checkpoint().position(),
              saved.selection(),
              applier.collections().stream().map(TargetCollection::spec).toList(),
              job.feed().equals(Feed.Kind.CHANGE_STREAM.name())
                  && job.source().setName().equals(Topology.CLUSTER));

      var queue = new StepQueue(QUEUE_BYTES);
      crew.start(() -> salvage.supply(queue));
      applier.run(
          queue,
          new Applier.Feedback(_ -> {}, _ -> {}),
          _ -> {},
          () -> crew.await(Duration.ZERO) || applier.isEnded());
      left = salvage.remainder();
    }
    applier.indexer().start(crew, _ -> {});
    while (applier.collections().stream()
        .anyMatch(collection -> collection.isConsistent() && !collection.isIndexed())) {
      var _ = crew.await(Duration.ofMillis(50));
    }
    return left;
  }

  private void requireConsistent(Ledger ledger) {
    Checkpoint checkpoint = ledger.checkpoint().orElseThrow();
    if (!agreed && !ledger.isConsistent() && checkpoint.pendingDdl() == null) {
      consent.require(
          List.of(
              "The target does not hold one state of the source, and only the source could complete"
                  + " it. "
                  + gaps(ledger),
              "Promoting keeps it as it is."));
      agreed = true;
    }
  }

  private static String gaps(Ledger ledger) {
    var gaps = new ArrayList<String>();
    List<CollectionRecord> records = ledger.collections();
    var dirty = new HashMap<UUID, Integer>();
    ledger.forEachDirty(
        group -> dirty.merge(group.collection(), group.keys().size(), Integer::sum));
    for (CollectionRecord record : records) {
      if (record.stage() != CollectionRecord.Stage.COPIED
          && record.stage() != CollectionRecord.Stage.KEPT) {
        gaps.add(
            "The copy of "
                + record.spec().namespace()
                + " is unfinished, and it may lack indexes.");
      } else if (dirty.containsKey(record.spec().id())) {
        gaps.add(
            dirty.get(record.spec().id())
                + " documents of "
                + record.spec().namespace()
                + " may be outdated, and it may lack indexes.");
      }
    }
    Checkpoint checkpoint = ledger.checkpoint().orElseThrow();
    if (!checkpoint.isClean()) {
      gaps.addFirst(
          "It has only some of the changes up to "
              + Position.describe(checkpoint.furthest().timestamp())
              + ".");
    }
    return String.join(" ", gaps.subList(0, Math.min(gaps.size(), MOST_GAPS)));
  }
}
