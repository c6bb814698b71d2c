package dev.oxbow.apply;

import dev.oxbow.flow.Batches;
import java.time.Duration;
import java.util.List;

/**
 * How many changes a window may hold. Larger windows fold more, but a transaction must stay well
 * inside the server's minute and its cache, and a small delta can cost a large document. It
 * outlives a run, to learn from a failed one.
 */
public final class WindowSize {
  /** What a window holds in memory. */
  static final long MOST_BYTES = 32 << 20;

  /** What one transaction writes before it is given up for smaller ones. */
  static final long MOST_WRITTEN_BYTES = 128 << 20;

  private static final int MOST_CHANGES = 100_000;
  private static final int FIRST_CHANGES = 20_000;
  private static final int MOST_GROWTH = 4;
  private static final Duration AIM = Duration.ofSeconds(8);

  /** Smaller windows would be little quicker, as each comes to the same pages again. */
  private static final Duration AIM_IN_SLICES = Duration.ofSeconds(60);

  private static final Duration AIM_OF_A_SLICE = Duration.ofSeconds(16);

  /** In writes of small documents. */
  final int sliceWork;

  private volatile int changes = FIRST_CHANGES;
  private volatile boolean cramped;

  public WindowSize() {
    this(Batches.MAX_ITEMS);
  }

  public WindowSize(int sliceWork) {
    this.sliceWork = sliceWork;
  }

  /** Whether the window should end at the next end of a source transaction. */
  boolean isFull(Window window) {
    return window.changes() >= changes || window.bytes() >= MOST_BYTES / 2;
  }

  /** Whether it must end even inside one. */
  boolean isOverfull(Window window) {
    return window.changes() >= (cramped ? changes : MOST_CHANGES) || window.bytes() >= MOST_BYTES;
  }

  void committed(Window window, Duration took, List<Lane> transactions) {
    double room = ratio(transactions.size() == 1 ? AIM : AIM_IN_SLICES, took);
    for (Lane one : transactions) {
      room = Math.min(room, ratio(AIM_OF_A_SLICE, one.took()));
      room = Math.min(room, MOST_WRITTEN_BYTES / 2.0 / Math.max(1, one.writtenBytes()));
    }
    if (room < 1 || window.changes() >= changes) {
      changes =
          Math.clamp((long) (window.changes() * Math.min(room, MOST_GROWTH)), 1, MOST_CHANGES);
      cramped &= changes < FIRST_CHANGES;
    }
  }

  private static double ratio(Duration aim, Duration took) {
    return (double) aim.toNanos() / Math.max(1, took.toNanos());
  }

  void tooLarge(int fittingChanges) {
    changes = Math.max(1, fittingChanges);
    cramped = true;
  }
}
