package dev.oxbow.job;

/** Which parts of a migration a run does. */
public enum Mode {
  /** Copy, then follow. */
  ALL,
  /** Copy until the target is consistent and indexed, then release expiry and end. */
  COPY,
  /** Follow, from the job's checkpoint or onto a target that was filled another way. */
  CHANGES
}
