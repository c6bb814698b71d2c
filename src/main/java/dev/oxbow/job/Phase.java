package dev.oxbow.job;

import com.fasterxml.jackson.annotation.JsonValue;
import java.util.Locale;

/**
 * Where a job or one of its collections stands. A running job's phase is that of its slowest
 * collection.
 */
public enum Phase {
  CHECKING,
  COPYING,
  CATCHING_UP,
  INDEXING,
  FOLLOWING,
  CUTTING_OVER,
  PAUSED,
  DONE,
  FAILED;

  @JsonValue
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT).replace('_', '-');
  }
}
