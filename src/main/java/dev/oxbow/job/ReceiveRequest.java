package dev.oxbow.job;

import dev.oxbow.mongo.Endpoint;
import dev.oxbow.time.Until;
import dev.oxbow.tunnel.Address;
import org.jspecify.annotations.Nullable;

/**
 * What the operator asked of a receiver.
 *
 * @param parallelism how many batches are loaded at once, and the most lanes that a window is split
 *     into
 */
public record ReceiveRequest(
    Address source,
    Endpoint target,
    @Nullable String name,
    Mode mode,
    Until until,
    boolean strict,
    int parallelism) {
  public ReceiveRequest {
    if (name != null) {
      Home.requireValidName(name);
    }
    SyncRequest.requireParallelism(parallelism);
  }

  boolean hasGoal() {
    return until.isGoal() || mode == Mode.COPY;
  }
}
