package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Spares the source: it paces the reads of the copy and of dirty keys, and slows them to a trickle
 * while the source is busy. The stream of changes is never held back, as the oplog would not wait.
 */
public final class Throttle {
  private static final Duration LOOK_EVERY = Duration.ofSeconds(1);
  private static final Doc OTHERS_AT_WORK =
      Doc.json(
          """
          {aggregate: 1, cursor: {}, pipeline: [
            {$currentOp: {allUsers: true}},
            {$match: {active: true, op: {$nin: ['none', 'getmore']}, appName: {$ne: 'oxbow'},
                      'command.maxAwaitTimeMS': {$exists: false}, 'command.$db': {$nin: ['admin', 'config', 'local']}}},
            {$count: 'operations'}]}\
          """);

  /**
   * The most to read.
   *
   * @param perSecond zero for no limit
   * @param inBytes whether that counts bytes, and not documents
   * @param maxLoad the most operations that others may have running on the source; zero for any
   *     number
   */
  public record Limits(long perSecond, boolean inBytes, int maxLoad) {}

  private final Deployment source;
  private volatile Limits limits;
  private long freeAtNanos = System.nanoTime();
  private volatile long readAtNanos = freeAtNanos - LOOK_EVERY.multipliedBy(10).toNanos();
  private volatile long load;

  public Throttle(Deployment source, Limits limits) {
    this.source = source;
    this.limits = limits;
  }

  /** From the next read on. */
  public synchronized void limit(Limits changed) {
    freeAtNanos = changed.equals(limits) ? freeAtNanos : System.nanoTime();
    limits = changed;
  }

  public boolean hasRate() {
    return limits.perSecond > 0;
  }

  /** How many documents of this size one read may ask for, so that a low rate has no bursts. */
  public long mostAtOnce(long documentBytes) {
    return limits.perSecond == 0
        ? Long.MAX_VALUE
        : Math.max(1, limits.perSecond / 10 / (limits.inBytes ? Math.max(1, documentBytes) : 1));
  }

  /** Waits for as long as this read is worth. */
  public void pay(int documents, long bytes) throws InterruptedException {
    Thread.sleep(charge(documents, bytes));
  }

  /** Counts a read, and returns how long its reader should rest. */
  synchronized Duration charge(int documents, long bytes) {
    double seconds =
        limits.perSecond == 0
            ? 0
            : (double) (limits.inBytes ? bytes : documents) / limits.perSecond;
    long cost =
        Math.max(
            (long) (seconds * 1e9), isOverloaded() && documents > 0 ? LOOK_EVERY.toNanos() : 0);
    long now = System.nanoTime();
    readAtNanos = now;
    freeAtNanos = (freeAtNanos - now > 0 ? freeAtNanos : now) + cost;
    return Duration.ofNanos(cost == 0 ? 0 : freeAtNanos - now);
  }

  /** For the reader that follows the stream too, and so must not wait. */
  synchronized boolean isFree() {
    return System.nanoTime() - freeAtNanos >= 0;
  }

  private boolean isOverloaded() {
    return load > limits.maxLoad;
  }

  /** What status is to say, while the source's load holds the reads back. */
  public Optional<String> hold() {
    return isOverloaded()
        ? Optional.of(
            "the source's load to fall: "
                + load
                + " operations are running, and --max-load is "
                + limits.maxLoad)
        : Optional.empty();
  }

  /** Measures the load for as long as there are reads to hold back. Runs until interrupted. */
  public void watch(Consumer<String> warnings) throws InterruptedException {
    while (limits.maxLoad > 0) {
      try {
        boolean reading = System.nanoTime() - readAtNanos < LOOK_EVERY.multipliedBy(10).toNanos();
        load =
            reading
                ? source.list("admin", OTHERS_AT_WORK).stream()
                    .mapToLong(count -> count.number("operations"))
                    .sum()
                : 0;
      } catch (ServerError failed) {
        if (failed.isForbidden()) {
          warnings.accept(
              "The source does not show its operations to this user, so --max-load has no effect."
                  + " Grant clusterMonitor, or use --rate.");
          return;
        }
      }
      Thread.sleep(LOOK_EVERY);
    }
  }
}
