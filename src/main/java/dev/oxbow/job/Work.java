package dev.oxbow.job;

import dev.oxbow.flow.Crew;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Epoch;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import java.time.Duration;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;

/** One attempt at a job. Any failure ends it, and the next one starts from what is stored. */
abstract class Work implements AutoCloseable {
  final Crew crew = new Crew();

  /** Run in the reverse order, once its threads have ended. */
  private final Deque<Runnable> cleanUps = new ConcurrentLinkedDeque<>();

  volatile boolean ending;
  volatile boolean goalReached;
  private volatile boolean over;

  /** The run is over when this returns. */
  final void begin(Crew.Task work) {
    crew.start(() -> {
      work.run();
      over = true;
    });
  }

  final void atClose(Runnable cleanUp) {
    cleanUps.push(cleanUp);
  }

  /**
   * Fences out earlier runs, and returns the entries of this one: the checkpoint's first, then one
   * for each lane.
   */
  final List<Entries> open(Ledger ledger, Lease lease, int lanes) {
    if (ledger.checkpoint().isEmpty()) {
      ledger.createTables();
    }
    Epoch epoch = lease.beginEpoch(lanes);
    atClose(epoch::close);
    ledger.redo();
    return epoch.entries();
  }

  /** Shows its figures from now on, once every stage has started. Says whether they have. */
  abstract boolean show();

  /** After the source has failed: writes what had been read, which may never be read again. */
  void drain(Duration patience) throws InterruptedException {}

  /** Asks it to end after the commit in progress. */
  final void end() {
    ending = true;
  }

  /** Says whether it is over. Throws what any of its threads has failed with. */
  final boolean await(Duration patience) throws InterruptedException {
    var _ = crew.await(patience);
    return over;
  }

  final boolean hasReachedGoal() {
    return over && goalReached;
  }

  @Override
  public final void close() {
    crew.close();
    cleanUps.forEach(Runnable::run);
  }
}
