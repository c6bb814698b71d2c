package dev.oxbow.flow;

import java.time.Duration;
import java.util.Collection;
import java.util.Queue;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Owns some virtual threads: it sees the first failure among them, and stops them all when it is
 * closed.
 */
public final class Crew implements AutoCloseable {
  /** Work that ends when it is done or interrupted. */
  public interface Task {
    void run() throws InterruptedException;
  }

  private final Duration interruptAgainAfter;
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private int running;
  private @Nullable Throwable failure;

  public Crew() {
    this(Duration.ofSeconds(45));
  }

  /**
   * @param interruptAgainAfter longer than any clean-up takes. A failed one can swallow an
   *     interrupt, and its thread would then never end.
   */
  Crew(Duration interruptAgainAfter) {
    this.interruptAgainAfter = interruptAgainAfter;
  }

  /** Does something to every item, to some at once. */
  public static <T> void forEach(Collection<T> items, int atOnce, Consumer<T> action)
      throws InterruptedException {
    Queue<T> left = new ConcurrentLinkedQueue<>(items);
    try (var crew = new Crew()) {
      for (int i = 0; i < Math.min(atOnce, items.size()); i++) {
        crew.start(() -> {
          for (T next; !Thread.currentThread().isInterrupted() && (next = left.poll()) != null; ) {
            action.accept(next);
          }
        });
      }
      crew.await();
    }
  }

  public synchronized void start(Task task) {
    running++;
    threads.execute(() -> {
      try {
        task.run();
        ended(null);
      } catch (InterruptedException | RuntimeException | Error thrown) {
        ended(thrown);
      }
    });
  }

  private synchronized void ended(@Nullable Throwable thrown) {
    running--;
    if (failure == null) {
      failure = thrown;
    }
    notifyAll();
  }

  /**
   * Waits for all tasks to end, and says whether they did in time. Throws the first failure at
   * once.
   */
  public synchronized boolean await(Duration patience) throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    while (running > 0 && failure == null && deadline - System.nanoTime() > 0) {
      TimeUnit.NANOSECONDS.timedWait(this, deadline - System.nanoTime());
    }
    return switch (failure) {
      case null -> running == 0;
      case RuntimeException unchecked -> throw unchecked;
      case Error error -> throw error;
      default -> throw new InterruptedException();
    };
  }

  public void await() throws InterruptedException {
    await(Duration.ofNanos(Long.MAX_VALUE / 2));
  }

  @Override
  public void close() {
    boolean interrupted = Thread.interrupted();
    for (boolean ended = false; !ended; ) {
      threads.shutdownNow();
      try {
        ended = threads.awaitTermination(interruptAgainAfter.toMillis(), TimeUnit.MILLISECONDS);
      } catch (InterruptedException _) {
        interrupted = true;
      }
    }
    if (interrupted) {
      Thread.currentThread().interrupt();
    }
  }
}
