package dev.oxbow.job;

import dev.oxbow.capture.Feed;
import dev.oxbow.cutover.Clients;
import dev.oxbow.cutover.Writes;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.failure.Setback;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Topology;
import java.util.List;
import java.util.Optional;

/**
 * Looks in an old source's history for writes that came after the switch, and so are not on the
 * target.
 */
public final class LateWrites {
  private LateWrites() {}

  /**
   * Adds what it finds to the status of a job that was switched.
   *
   * @param source absent if its password is not at hand
   */
  public static Status shownIn(Status status, JobFiles files, Optional<Endpoint> source) {
    SavedJob job = files.saved();
    Switchover.End end = files.switchover().endOf(job).orElse(null);
    if (end == null) {
      return status;
    }
    Long count = null;
    String warning;
    try (Deployment deployment =
        Deployment.connect(
            source.orElseThrow(() -> new Refusal("its password is needed. Set OXBOW_SOURCE")))) {
      if (!Topology.identify(deployment).isSameAs(job.sourceIdentity())) {
        throw new Refusal(deployment.endpoint().hosts() + " is another deployment");
      }
      Feed feed = Feed.best(deployment);
      if (!feed.hasHistoryFrom(end.timestamp())) {
        throw new Refusal("its oplog no longer reaches back to the switch");
      }
      var writes = new Writes(feed, job.selection(), job.name(), end.position());
      var _ = writes.readOn();
      count = writes.count();
      warning =
          "The old source has had "
              + writes
              + new Clients(deployment, job.selection()).behind(writes)
              + ". They came after the switch, and the target does not have them. Stop the writers;"
              + " `oxbow cutover "
              + job.name()
              + " --reverse` saves those documents to a file.";
    } catch (Refusal | ServerError | Halt | Setback unseen) {
      warning =
          "The old source was not checked for writes after the switch: "
              + unseen.getMessage()
              + ".";
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      return status;
    }
    Status.Cutover cutover = status.cutover();
    return status.with(
        status.verification(),
        new Status.Cutover(null, cutover.fenced(), true, cutover.heldSeconds(), count),
        count != null && count == 0 ? List.of() : List.of(warning));
  }
}
