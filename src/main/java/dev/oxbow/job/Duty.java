package dev.oxbow.job;

import dev.oxbow.capture.Throttle;
import dev.oxbow.flow.Crew;

/** What a {@link Supervisor} keeps going: a direct job, or one end of a tunnel. */
abstract class Duty {
  /** Closed while no run may be under way. */
  final Gate gate = new Gate();

  /** What the supervisor knows of why none is. */
  final Hindrance hindrance = new Hindrance();

  /** Starts what goes on between runs too, such as during a pause. */
  abstract void keep(Crew keepers);

  /**
   * Starts a run.
   *
   * @param again whether the deployments may have changed since they were last checked
   */
  abstract Work start(boolean again);

  /** After a run has reached its goal: says whether that was the job's. */
  boolean concludes() {
    return true;
  }

  /** The operator has changed how hard the source may be read. */
  void limit(Throttle.Limits limits) {}

  /** Before the last status of a job that is done. */
  void takeStock() {}

  abstract Status status();
}
