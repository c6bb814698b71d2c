package dev.oxbow.mongo;

import java.util.Locale;

/** Which end of a job a deployment is. */
public enum Side {
  SOURCE,
  TARGET;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
