package dev.oxbow.job;

import dev.oxbow.cutover.Fence;
import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Side;
import dev.oxbow.mongo.Topology;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;

/** Lifts a job's fences, whether or not it is running. */
public final class Fences {
  private Fences() {}

  /**
   * Lifts those that stand.
   *
   * @param endpoints is asked only for a side that is fenced
   */
  public static Answer liftAll(JobFiles files, Function<Side, Endpoint> endpoints)
      throws IOException, InterruptedException {
    if (files.isRunning() && !files.saved().sends() && !files.saved().receives()) {
      return new Mailbox(files).send(new Order.Unfence(), _ -> {});
    }
    var lines = new ArrayList<String>();
    for (Side side :
        files.exists() ? files.switchover().fencedSides(files.saved()) : List.<Side>of()) {
      try (Deployment deployment = Patience.connect(endpoints.apply(side))) {
        if (!Patience.check(() -> Topology.identify(deployment))
            .isSameAs(files.saved().identityOf(side))) {
          throw new Refusal(
              deployment.endpoint().hosts()
                  + " is not the "
                  + side
                  + " of the job "
                  + files.name()
                  + ". Check --"
                  + side
                  + ".");
        }
        lines.add(Patience.check(() -> lift(files, deployment)));
      }
    }
    return Answer.of(
        Answer.Outcome.DONE, lines.isEmpty() ? List.of("No fence of this job stands now.") : lines);
  }

  /** For a fence that no job on this machine knows of. */
  public static Answer lift(Endpoint endpoint, Home home) throws IOException, InterruptedException {
    try (Deployment deployment = Patience.connect(endpoint)) {
      Identity identity =
          Patience.check(() -> {
            new Fence(deployment).lift();
            return Topology.identify(deployment);
          });
      for (JobFiles files : home.jobs()) {
        if (files.switchover().fenced().contains(identity.id())) {
          files.change(state -> state.withFence(identity, false));
        }
      }
      return Answer.of(Answer.Outcome.DONE, List.of(lifted(deployment)));
    }
  }

  /** Returns what to tell the operator. */
  static String lift(JobFiles files, Deployment deployment) throws IOException {
    new Fence(deployment).lift();
    files.change(state -> state.withFence(files.saved().identityOf(deployment.side()), false));
    return lifted(deployment);
  }

  private static String lifted(Deployment deployment) {
    return "The fence is lifted: " + deployment.endpoint().hosts() + " takes writes.";
  }
}
