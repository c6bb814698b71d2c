package dev.oxbow.divide;

import dev.oxbow.failure.Setback;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Topology;
import dev.oxbow.select.Selection;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;

/** A divided job as its target has it. What a task does is valid for as long as this stays so. */
record Shift(Deployment source, Ledger ledger, JobRecord job, Selection selection) {
  private static final Duration LOOK_EVERY = Duration.ofMillis(500);

  /** Waits for the lead to have begun the job. After its handover, that wait has no end. */
  static Shift await(Post post, Deployment source, Ledger ledger) throws InterruptedException {
    for (; ; Thread.sleep(LOOK_EVERY)) {
      JobRecord job =
          ledger
              .storedUnlessHandedOver()
              .filter(stored -> stored.lanes() == post.lanes())
              .orElse(null);
      if (job == null || ledger.checkpoint().isEmpty()) {
        continue;
      }
      JobRecord.Scope scope = job.scope();
      var shift =
          new Shift(
              source,
              ledger,
              job,
              Selection.of(scope.includes(), scope.excludes(), scope.renames())
                  .keyedBy(post.maskKey()));
      if (shift.selection.maskFingerprint().equals(scope.maskFingerprint())) {
        shift.requireSameSource();
        return shift;
      }
      post.log()
          .accept(
              "Waiting: the job " + job.name() + " masks with another key than this worker has.");
    }
  }

  /** Frames that were made under other terms are of no use. */
  UUID stream() {
    return UUID.nameUUIDFromBytes(
        (job.source().id() + job.name() + job.surveyedAt() + job.lanes() + job.scope().unwidened())
            .getBytes(StandardCharsets.UTF_8));
  }

  void requireSameSource() {
    Topology.requireSame(
        source,
        job.source(),
        "The source ("
            + source.endpoint().hosts()
            + ") is not the deployment that the job "
            + job.name()
            + " copied. Point the connectors at the original.");
  }

  /** Throws when the shift is over. A target that is away does not end it. */
  void watch() throws InterruptedException {
    for (; ; Thread.sleep(LOOK_EVERY.multipliedBy(2))) {
      try {
        if (!ledger.storedUnlessHandedOver().equals(Optional.of(job))) {
          throw Setback.routine("the job has changed");
        }
      } catch (ServerError failed) {
        if (!failed.isPassing()) {
          throw failed;
        }
      }
    }
  }
}
