package dev.oxbow.job;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.Expiry;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Topology;
import dev.oxbow.relay.Doubts;
import dev.oxbow.relay.Intake;
import dev.oxbow.time.Until;
import dev.oxbow.trail.Packer;
import dev.oxbow.tunnel.Inlet;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** The duty of a receiver. */
final class Receiving extends Duty {
  private static final long QUEUE_BYTES = 24 << 20;

  private final ReceiveRequest request;
  private final Supervisor.Terms terms;
  private final Admission admission;
  private final Ledger ledger;
  private final Lease lease;
  private final Identity target;
  private final Packer packer;
  private final WindowSize windowSize = new WindowSize();
  private volatile @Nullable Stages shown;

  private record Stages(Intake intake, Applier applier) {}

  Receiving(
      ReceiveRequest request,
      Supervisor.Terms terms,
      Admission admission,
      Ledger ledger,
      Lease lease,
      Identity target,
      Packer packer) {
    this.request = request;
    this.terms = terms;
    this.admission = admission;
    this.ledger = ledger;
    this.lease = lease;
    this.target = target;
    this.packer = packer;
  }

  @Override
  void keep(Crew keepers) {
    keepers.start(lease::keep);
  }

  @Override
  Work start(boolean again) {
    return new Reception();
  }

  private final class Reception extends Work {
    private volatile @Nullable Stages stages;

    Reception() {
      begin(this::work);
    }

    private void work() throws InterruptedException {
      Topology.requireSame(ledger.target(), target, Ends.targetReplaced(ledger.job()));
      List<Entries> entries = open(ledger, lease, request.parallelism());
      Entries first = entries.getFirst();
      if (ledger.checkpoint().isEmpty()) {
        first.transact(() -> {
          first.mark(Checkpoint.at(admission.start()));
          first.save(admission.job());
          first.save(admission.collections());
        });
      }
      Doubts.resolve(ledger, first);
      var applier =
          new Applier(
              ledger,
              lease,
              entries,
              new Applier.Settings(
                  request.strict(),
                  false,
                  terms.files().directory(),
                  ReplyBudget.ofHeap(),
                  windowSize));
      applier.recover(_ -> {});
      UUID trail = admission.job().trail().orElseThrow();
      Inlet inlet =
          Inlet.from(request.source(), trail, Intake.frameAfter(applier.checkpoint().position()));
      atClose(inlet::close);
      var queue = new StepQueue(QUEUE_BYTES);
      var intake =
          new Intake(
              inlet,
              applier,
              ledger,
              lease,
              queue,
              new Intake.Task(
                  trail,
                  packer,
                  request.until().lastTimestamp(),
                  request.hasGoal(),
                  request.parallelism(),
                  terms.warnings()));
      crew.start(() -> intake.run(crew));
      applier.indexer().start(crew, terms.warnings());
      stages = new Stages(intake, applier);
      var feedback =
          new Applier.Feedback(
              _ -> {
                throw Setback.routine("the next run judges whether that was drift");
              },
              terms.warnings());
      applier.run(
          queue,
          feedback,
          _ -> {},
          () -> {
            goalReached = isDone(intake, applier);
            return goalReached || ending;
          });
      intake.acknowledge();
      if (goalReached && request.mode() == Mode.COPY) {
        ledger.collections().forEach(record -> Expiry.release(ledger.target(), record));
      }
    }

    private boolean isDone(Intake intake, Applier applier) {
      if (applier.isEnded() && !applier.isConsistent()) {
        throw new Halt(
            "The trail is not consistent at --until: its copy, or some documents that were read"
                + " again, end later. Run again with a later time.");
      }
      boolean atTheEnd =
          request.until() instanceof Until.Time
              ? (applier.isEnded()
                  || (intake.isDrained()
                      && applier.reached().covers(request.until().lastTimestamp())))
              : request.hasGoal() && intake.isDrained();
      return atTheEnd && applier.isConsistent() && applier.isIndexed();
    }

    @Override
    boolean show() {
      shown = stages != null ? stages : shown;
      return stages != null;
    }
  }

  @Override
  Status status() {
    Stages now = shown;
    if (now == null) {
      return Status.checking(ledger.job(), Instant.now().toString())
          .unwatched(
              hindrance.paused ? Phase.PAUSED : Phase.CHECKING,
              true,
              false,
              hindrance.reason().orElse("the job's collections to be set up"));
    }
    Checkpoint checkpoint = now.applier.checkpoint();
    boolean wantsMore =
        now.intake.isDrained()
            && (!now.applier.isConsistent() || request.until() instanceof Until.Time);
    Optional<String> stall =
        lease
            .trouble()
            .map(trouble -> "a retry: " + trouble)
            .or(ledger.target()::stall)
            .or(now.intake::gap);
    // With no source to ask, the age of what the target holds is all that can be known.
    Duration age =
        Collections.max(
            List.of(
                Duration.ZERO,
                Duration.between(
                    Position.timeOf(now.applier.reached().timestamp()), Instant.now())));
    return Status.ofTunnelEnd(
        ledger.job(),
        hindrance,
        stall,
        Optional.of("more of the trail").filter(_ -> wantsMore),
        age,
        now.applier.isConsistent(),
        checkpoint.applied(),
        checkpoint.position(),
        terms.warnings(),
        new Status.Spooled(0, null),
        now.applier.collections().stream().map(Census::summary).toList());
  }
}
