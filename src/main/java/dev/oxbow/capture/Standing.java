package dev.oxbow.capture;

/** What the stream does with a collection's changes. */
public enum Standing {
  /** Its copy has not begun, and will see them: they are dropped. */
  WAITING,
  /** Its copy may or may not see them: they make their keys dirty. */
  COPYING,
  /** They go to the target, unless their keys are dirty. */
  COPIED
}
