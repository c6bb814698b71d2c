package dev.oxbow.capture;

/**
 * What the operator wants done about the source's DDL.
 *
 * @param drops for whatever takes a collection or a view away
 */
public record DdlPolicy(Action others, Action drops) {
  public static final DdlPolicy APPLY_ALL = new DdlPolicy(Action.APPLY, Action.APPLY);

  /** What to do about one command. */
  public enum Action {
    APPLY,
    STOP,
    SKIP
  }
}
