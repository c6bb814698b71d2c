package dev.oxbow.mongo;

import java.util.Locale;

/** Which end of a job a deployment is. */
public enum Side {
  SOURCE,
  TARGET,
  /** Where a copy of the checkpoint is kept. */
  CHECKPOINT;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
