package dev.oxbow.apply;

import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Entries;
import dev.oxbow.mongo.ServerError;
import java.time.Duration;

/** Moves the one checkpoint, and knows where it stands. */
public final class Checkpointer {
  private static final int MOST_ATTEMPTS = 8;
  private static final Duration FIRST_PAUSE = Duration.ofMillis(10);

  private final Entries entries;
  private volatile Checkpoint saved;
  private volatile Position reached;
  private long savedAtNanos = System.nanoTime();

  Checkpointer(Entries entries, Checkpoint saved) {
    this.entries = entries;
    this.saved = saved;
    this.reached = saved.position();
  }

  /** Runs a transaction again if a lock or a cache was briefly in its way. */
  public static void retryingConflicts(Crew.Task transaction) throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
      try {
        transaction.run();
        return;
      } catch (ServerError failed) {
        if (!failed.isConflict() || attempt == MOST_ATTEMPTS) {
          throw failed;
        }
        Thread.sleep(FIRST_PAUSE.multipliedBy(1L << attempt));
      }
    }
  }

  Entries entries() {
    return entries;
  }

  Checkpoint saved() {
    return saved;
  }

  /** At or beyond the saved position, with nothing to write in between. */
  Position reached() {
    return reached;
  }

  /** Commits the checkpoint and some entries together. */
  void commit(Checkpoint next, Crew.Task alongside) throws InterruptedException {
    retryingConflicts(() ->
        entries.transact(() -> {
          entries.mark(next);
          alongside.run();
        }));
    committed(next);
  }

  void committed(Checkpoint next) {
    saved = next;
    savedAtNanos = System.nanoTime();
    if (next.position().isAfter(reached)) {
      reached = next.position();
    }
  }

  void pass(Position position) {
    reached = position;
  }

  /**
   * A position that only passed other people's writes is still saved, lest it fall off the oplog.
   */
  void saveIfOlderThan(Duration age) throws InterruptedException {
    if (reached.isAfter(saved.position()) && System.nanoTime() - savedAtNanos >= age.toNanos()) {
      commit(saved.advancedTo(reached, 0), () -> {});
    }
  }
}
