package dev.oxbow.job;

import dev.oxbow.flow.Crew;

/** What a {@link Supervisor} keeps going: a direct job, or one end of a tunnel. */
interface Duty {
  /** Starts what goes on between runs too, such as during a pause. */
  void keep(Crew keepers);

  /**
   * Starts a run.
   *
   * @param again whether the deployments may have changed since they were last checked
   */
  Work start(boolean again);

  /** After a run has reached its goal: says whether that was the job's. */
  default boolean concludes() {
    return true;
  }

  /** Closed while no run may be under way. */
  Gate gate();

  /** What the supervisor knows of why no run is under way. */
  Hindrance hindrance();

  Status status();
}
