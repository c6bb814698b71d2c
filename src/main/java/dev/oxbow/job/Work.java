package dev.oxbow.job;

import java.time.Duration;

/** One attempt at a job. Any failure ends it, and the next one starts from the ledger again. */
sealed interface Work extends AutoCloseable permits Run, TwoWayRun {
  /** Shows its figures from now on, once every stage has started. Says whether they have. */
  boolean showIn(Watch watch);

  /** Asks it to end after the commit in progress. */
  void end();

  /** Says whether it is over. Throws what any of its threads has failed with. */
  boolean await(Duration patience) throws InterruptedException;

  boolean hasReachedGoal();

  /** After the source has failed: writes what had been read, which may never be read again. */
  default void drain(Duration patience) throws InterruptedException {}

  @Override
  void close();
}
