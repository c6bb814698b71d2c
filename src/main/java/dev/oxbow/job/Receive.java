package dev.oxbow.job;

import dev.oxbow.apply.Vacancy;
import dev.oxbow.bson.Doc;
import dev.oxbow.check.Features;
import dev.oxbow.check.Findings;
import dev.oxbow.check.Rights;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Topology;
import dev.oxbow.relay.Beginning;
import dev.oxbow.relay.Intake;
import dev.oxbow.trail.Frame;
import dev.oxbow.trail.Packer;
import dev.oxbow.trail.Records;
import dev.oxbow.tunnel.Inlet;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Optional;

/**
 * A job that builds a target from a trail, and never needs the source. Its state is on the target.
 */
public final class Receive extends Job {
  private final ReceiveRequest request;
  private final Home home;
  private final Reporter reporter;
  private final Packer packer = Packer.fromEnvironment();

  public Receive(ReceiveRequest request, Home home, Reporter reporter) {
    this.request = request;
    this.home = home;
    this.reporter = reporter;
  }

  @Override
  public List<Endpoint> endpoints() {
    return List.of(request.target());
  }

  @Override
  public Outcome run() throws IOException, InterruptedException {
    try (Deployment target = Patience.connect(request.target())) {
      Identity identity = Patience.check(() -> Topology.identify(target));
      if (target.server().isStandalone()) {
        throw new Refusal(
            "A receiver needs transactions to apply each change once, and the target is a"
                + " standalone server. Restart it with --replSet and run rs.initiate(); one member"
                + " is enough.");
      }
      // Not from the address, since a trail that is carried by hand turns up in other places.
      JobFiles files =
          home.job(
              request.name() != null
                  ? request.name()
                  : Ends.defaultName(new Identity("", "trail", List.of()), identity));
      var ledger = new Ledger(target, files.name());
      Optional<JobRecord> stored = Patience.check(ledger::stored);
      if (stored.filter(job -> job.trail().isEmpty()).isPresent()
          || files
              .savedIfAny()
              .filter(saved -> !saved.receives() || !saved.targetIdentity().isSameAs(identity))
              .isPresent()) {
        throw Ends.nameTaken(files.name());
      }
      if (Patience.check(ledger::handover).isPresent()) {
        throw new Refusal(
            "The job "
                + files.name()
                + " was promoted, and its target now belongs to the applications. End it with"
                + " `oxbow remove`.");
      }
      try (var _ = files.lock()) {
        files.wish(JobFiles.Wish.RUN);
        var warnings = new Warnings();
        Optional<Checkpoint> checkpoint = Patience.check(ledger::checkpoint);
        if (checkpoint
            .filter(saved -> saved.furthest().timestamp() > request.until().lastTimestamp())
            .isPresent()) {
          throw new Refusal(
              "The target has already come past --until, to "
                  + Position.describe(checkpoint.get().furthest().timestamp())
                  + ". For an earlier time, start over after `oxbow reset`.");
        }
        Admission admission =
            stored.isPresent() && checkpoint.isPresent()
                ? new Admission(
                    stored.get(),
                    checkpoint.get().position(),
                    List.of(),
                    List.of(),
                    List.of(),
                    List.of(),
                    null,
                    false)
                : admit(files, ledger, identity, warnings);
        try (Lease lease = Sync.takeLease(files, ledger, admission.job())) {
          admit(files);
          files.save(
              SavedJob.ofTunnelEnd(
                  files.name(),
                  request.source(),
                  request.target(),
                  admission.job().source(),
                  identity,
                  Conduct.USUAL));
          reporter.notice(
              (admission.afresh() ? "Starting" : "Resuming")
                  + " the job "
                  + files.name()
                  + ", from "
                  + request.source()
                  + " to "
                  + request.target().hosts()
                  + ".");
          var terms = new Supervisor.Terms(files, request.until(), request.hasGoal(), warnings);
          return terms.outcomeOf(
              new Supervisor(
                      new Receiving(request, terms, admission, ledger, lease, identity, packer),
                      terms,
                      reporter,
                      this)
                  .supervise());
        }
      }
    }
  }

  /**
   * Checks the target against the trail's first frame. Until then the job is only a line in the
   * status.
   */
  private Admission admit(JobFiles files, Ledger ledger, Identity identity, Warnings warnings)
      throws IOException, InterruptedException {
    try (Inlet inlet = Patience.check(() -> Inlet.from(request.source(), null, 1))) {
      files.save(
          SavedJob.ofTunnelEnd(
              files.name(),
              request.source(),
              request.target(),
              new Identity("", "", List.of()),
              identity,
              Conduct.USUAL));
      reporter.notice("Waiting for the trail to begin at " + request.source() + ".");
      while (!files.isAskedToStop()) {
        Optional<Frame> first = Patience.check(() -> inlet.next(Duration.ofMillis(200)));
        if (first.isPresent()) {
          return Patience.check(() -> check(first.get(), ledger, warnings));
        }
        files.publish(
            Status.checking(files.name(), Instant.now().toString())
                .unwatched(
                    Phase.CHECKING, true, false, inlet.gap().orElse("the trail's first frame")));
      }
      throw new Refusal("Stopped before the trail began. Nothing was written.");
    } catch (Refusal refused) {
      files.delete();
      throw refused;
    }
  }

  private Admission check(Frame frame, Ledger ledger, Warnings warnings) {
    List<Doc> records = packer.records(frame);
    if (records.isEmpty() || !Records.typeOf(records.getFirst()).equals("begin")) {
      throw new Refusal(
          request.source()
              + " holds a job's own spool, which has no copy. Give --source what `oxbow sync"
              + " --target` wrote.");
    }
    Beginning beginning = Beginning.fromRecord(records.getFirst());
    Deployment target = ledger.target();
    if (beginning.source().isSameAs(Topology.identify(target))) {
      throw new Refusal(
          "The trail comes from the very deployment that --target names. Point --target at the one"
              + " to copy into.");
    } else if (request.until().lastTimestamp() < beginning.start().timestamp()) {
      throw new Refusal(
          "--until lies before the trail's start, at "
              + Position.describe(beginning.start().timestamp())
              + ". Give a later time.");
    } else if (request.strict() && beginning.server().isSharded()) {
      throw new Refusal(
          "--strict cannot be kept with a sharded source, whose transactions arrive shard by shard."
              + " Leave it out.");
    }
    var findings = new Findings();
    var byName = new HashMap<Namespace, CollectionSpec>();
    var onTarget = new HashMap<String, List<Catalog.Entry>>();
    var collections = new ArrayList<CollectionRecord>();
    for (Doc record : records.subList(1, records.size())) {
      CollectionSpec spec = CollectionSpec.fromDoc(record.child("spec").detach());
      Optional<Catalog.Entry> existing =
          onTarget
              .computeIfAbsent(spec.namespace().database(), new Catalog(target)::collections)
              .stream()
              .filter(entry -> entry.namespace().equals(spec.namespace()))
              .findAny();
      existing
          .flatMap(entry -> new Vacancy(ledger).obstacleToCopy(spec, entry, false))
          .or(() ->
              Optional.ofNullable(byName.put(spec.namespace(), spec))
                  .map(other -> Vacancy.sharedName(other, spec)))
          .or(() ->
              Optional.of(
                      spec.namespace()
                          + " is capped, and a receiver needs a target of 6.0 for that. Upgrade it,"
                          + " or --exclude that collection at the sender.")
                  .filter(_ -> spec.isCapped() && !target.server().isAtLeast(Release.V6_0)))
          .ifPresent(obstacle -> findings.block("target", obstacle));
      collections.add(
          new CollectionRecord(
              spec,
              existing.map(Catalog.Entry::uuid).orElse(null),
              existing.isPresent()
                  ? CollectionRecord.Origin.FOUND_EMPTY
                  : CollectionRecord.Origin.CREATED,
              record.isTrue("needsCopy")
                  ? CollectionRecord.Stage.COPYING
                  : CollectionRecord.Stage.COPIED));
    }
    List<CollectionSpec> specs = collections.stream().map(CollectionRecord::spec).toList();
    new Rights(target).checkTarget(specs, target.server().isSharded(), findings);
    new Features(beginning.server(), target, target.server(), findings).check(specs, false);
    Refusal.ifAny(findings.messages(Findings.Severity.BLOCKER));
    findings.messages(Findings.Severity.WARNING).forEach(warnings);
    var job =
        new JobRecord(
            ledger.job(),
            beginning.source(),
            JobRecord.Scope.NONE,
            JobRecord.feedOf(frame.trail()),
            null,
            beginning.surveyedAt());
    return new Admission(
        job,
        Intake.after(frame.number(), beginning.start()),
        collections,
        List.of(),
        List.of(),
        List.of(),
        null,
        true);
  }
}
