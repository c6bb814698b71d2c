package dev.oxbow.job;

import java.io.IOException;

/** A job from its request to its end, in this process. */
public abstract class Job {
  volatile boolean stopRequested;
  volatile boolean admitted;

  Job() {}

  /**
   * Asks it, from any thread, to end after the commit in progress. Says whether there can be one to
   * wait for.
   */
  public final boolean stop() {
    stopRequested = true;
    return admitted;
  }

  public abstract Outcome run() throws IOException, InterruptedException;
}
