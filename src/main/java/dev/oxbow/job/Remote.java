package dev.oxbow.job;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.job.JobFiles.Wish;
import java.io.IOException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/** Steers a job that runs in another process, and waits until it has obeyed. */
public record Remote(JobFiles job) {
  private static final Duration OBEY_WITHIN = Duration.ofSeconds(60);

  private interface Condition {
    boolean holds() throws IOException;
  }

  public void pause() throws IOException, InterruptedException {
    if (!job.isRunning()) {
      throw new Refusal("The job " + job.name() + " is not running. Start it with `oxbow resume`.");
    }
    ask(Wish.PAUSE, () -> !job.isRunning() || job.status().phase() == Phase.PAUSED);
  }

  /**
   * Changes the rate of a job, running or not.
   *
   * @param rate null for no limit
   */
  public void limit(@Nullable String rate) throws IOException {
    SavedJob saved = job.saved();
    job.save(saved.with(saved.until(), saved.conduct().at(rate)));
  }

  /** Says whether there was a process to ask. */
  public boolean resume() throws IOException, InterruptedException {
    boolean running = job.isRunning();
    if (running) {
      ask(Wish.RUN, () -> !job.isRunning() || job.status().phase() != Phase.PAUSED);
    }
    return running;
  }

  /** Says whether there was a process to ask. */
  public boolean stop() throws IOException, InterruptedException {
    boolean running = job.isRunning();
    if (running) {
      ask(Wish.STOP, () -> !job.isRunning());
    }
    return running;
  }

  private void ask(Wish wish, Condition obeyed) throws IOException, InterruptedException {
    job.wish(wish);
    long deadline = System.nanoTime() + OBEY_WITHIN.toNanos();
    while (!obeyed.holds()) {
      if (System.nanoTime() - deadline > 0) {
        throw new Halt(
            "The job "
                + job.name()
                + " has not reacted within a minute; the request stands. "
                + "See `oxbow status`. Killing its process is safe.");
      }
      Thread.sleep(50);
    }
  }
}
