package dev.oxbow.flow;

import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Carries steps from one thread to one other. It is bounded in bytes, so a slow target slows the
 * reader.
 */
public final class StepQueue {
  private final long capacityBytes;
  private final Deque<Step> steps = new ArrayDeque<>();
  private long bytes;

  public StepQueue(long capacityBytes) {
    this.capacityBytes = capacityBytes;
  }

  /**
   * Adds the steps together, so that a burst is seen as one. The last step in may exceed the
   * capacity.
   */
  public synchronized void put(List<Step> more) throws InterruptedException {
    for (Step step : more) {
      while (bytes >= capacityBytes) {
        notifyAll();
        wait();
      }
      steps.add(step);
      bytes += step.bytes();
    }
    notifyAll();
  }

  /** The next step, left in the queue, or null if none comes in time. */
  public synchronized @Nullable Step peek(Duration patience) throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (steps.isEmpty() && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return steps.peek();
  }

  /** Removes the step that {@link #peek} returned. */
  public synchronized void remove() {
    boolean wasFull = bytes >= capacityBytes;
    bytes -= steps.remove().bytes();
    if (wasFull) {
      notifyAll();
    }
  }
}
