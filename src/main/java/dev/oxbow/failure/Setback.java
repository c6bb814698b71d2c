package dev.oxbow.failure;

/**
 * Work since the last checkpoint is in doubt, so the job goes back there and tries again by itself.
 */
public final class Setback extends RuntimeException {
  private final boolean routine;

  public Setback(String message) {
    this(message, false);
  }

  private Setback(String message, boolean routine) {
    super(message);
    this.routine = routine;
  }

  /** One that Oxbow chose itself, so there is nothing to report and nothing to wait for. */
  public static Setback routine(String message) {
    return new Setback(message, true);
  }

  public boolean isRoutine() {
    return routine;
  }
}
