package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import java.util.concurrent.Semaphore;

/**
 * Bounds the bytes of server replies that parallel workers hold at once. No one knows a reply's
 * size in advance, so a worker reserves the largest and gives back what it did not need.
 */
public final class ReplyBudget {
  /**
   * The driver and the writers each copy a reply, so replies may take only this small a share of
   * the heap.
   */
  private static final int HEAP_PER_REPLY_BYTE = 14;

  private final Semaphore free;

  public static ReplyBudget ofHeap() {
    return new ReplyBudget(Runtime.getRuntime().maxMemory() / HEAP_PER_REPLY_BYTE);
  }

  private ReplyBudget(long bytes) {
    free = new Semaphore(Math.clamp(bytes, Doc.MAX_BYTES, Integer.MAX_VALUE), true);
  }

  public Reservation reserve() throws InterruptedException {
    free.acquire(Doc.MAX_BYTES);
    return new Reservation();
  }

  /** Room for one reply, held until its documents are written. */
  public final class Reservation implements AutoCloseable {
    private int held = Doc.MAX_BYTES;

    public void shrinkTo(int bytes) {
      int surplus = Math.max(0, held - bytes);
      held -= surplus;
      free.release(surplus);
    }

    /** Moves the room to a reservation that someone else closes. */
    public Reservation passOn() {
      var next = new Reservation();
      next.held = held;
      held = 0;
      return next;
    }

    @Override
    public void close() {
      shrinkTo(0);
    }
  }
}
