package dev.oxbow.job;

import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Side;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What this machine knows of a job's cutover. It is written before each step, so that a fence shows
 * whatever becomes of the process. Deployments go by their ids, which stay right when the job is
 * reversed.
 *
 * @param from the source that a cutover has begun to leave; empty if none has
 * @param reverse whether the job is to turn around afterwards
 * @param fenced the deployments that may be fenced
 * @param end null until the switch is made
 */
record Switchover(
    int format, String from, boolean reverse, List<String> fenced, @Nullable End end) {
  static final int FORMAT = 1;
  static final Switchover NONE = new Switchover(FORMAT, "", false, List.of(), null);

  /**
   * The last position of the source that the target holds.
   *
   * @param heldSeconds null if that was not measured
   */
  record End(long timestamp, int operations, @Nullable Double heldSeconds) {
    static End at(Position position, @Nullable Double heldSeconds) {
      return new End(position.timestamp(), position.operations(), heldSeconds);
    }

    Position position() {
      return new Position(timestamp, operations);
    }
  }

  boolean hasBegun(SavedJob job) {
    return from.equals(job.sourceIdentity().id());
  }

  Optional<End> endOf(SavedJob job) {
    return Optional.ofNullable(end).filter(_ -> hasBegun(job));
  }

  Switchover begun(Identity source, boolean thenReverse) {
    return new Switchover(FORMAT, source.id(), thenReverse, fenced, null);
  }

  Switchover calledOff() {
    return new Switchover(FORMAT, "", false, fenced, null);
  }

  Switchover ended(Identity source, End at) {
    return new Switchover(FORMAT, source.id(), reverse, fenced, at);
  }

  Switchover withFence(Identity deployment, boolean stands) {
    Stream<String> others = fenced.stream().filter(id -> !id.equals(deployment.id()));
    return new Switchover(
        FORMAT,
        from,
        reverse,
        Stream.concat(others, stands ? Stream.of(deployment.id()) : Stream.empty()).toList(),
        end);
  }

  List<Side> fencedSides(SavedJob job) {
    return Stream.of(Side.SOURCE, Side.TARGET)
        .filter(side -> fenced.contains(job.identityOf(side).id()))
        .toList();
  }

  Status shownIn(Status status, SavedJob job) {
    Optional<End> made = endOf(job);
    var standing =
        new Status.Cutover(
            made.isPresent() ? null : status.cutover().waitingOn(),
            fencedSides(job).stream().map(Side::toString).toList(),
            made.isPresent(),
            made.map(End::heldSeconds).orElse(null),
            null);
    return (made.isPresent()
            ? status.unwatched(Phase.DONE, status.running(), status.consistent(), null)
            : status)
        .with(status.verification(), standing, List.of());
  }
}
