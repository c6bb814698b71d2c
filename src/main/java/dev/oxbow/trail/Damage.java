package dev.oxbow.trail;

import dev.oxbow.failure.Halt;

/** A part of a trail is not what was written. Nothing of it has been used. */
public final class Damage extends Halt {
  private final String where;
  private final String cause;

  Damage(String where, String cause) {
    super(
        "The trail is damaged at "
            + where
            + ": "
            + cause
            + ". Nothing of that was applied. Put back an intact copy, then run the same command"
            + " again.");
    this.cause = cause;
    this.where = where;
  }

  /** The place and the cause, with no advice. */
  public String finding() {
    return where + ": " + cause;
  }
}
