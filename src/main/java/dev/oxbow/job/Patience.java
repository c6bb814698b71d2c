package dev.oxbow.job;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.failure.Setback;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.ServerError;
import java.io.IOException;
import java.time.Duration;

/**
 * Before a command has written anything, an election is waited out and every other failure is a
 * refusal.
 */
final class Patience {
  private static final Duration AN_ELECTION = Duration.ofSeconds(30);
  private static final Duration PAUSE = Duration.ofMillis(500);
  private static final int MOST_ATTEMPTS = 6;

  /** Work that can be repeated. */
  interface Check<T> {
    T run() throws IOException, InterruptedException;
  }

  private Patience() {}

  /** A deployment of which no member answers is more likely a wrong address than an election. */
  static Deployment connect(Endpoint endpoint) {
    try {
      return Deployment.connect(endpoint);
    } catch (ServerError failed) {
      throw new Refusal(failed.withNextStep());
    }
  }

  static <T> T check(Check<T> check) throws IOException, InterruptedException {
    long deadline = System.nanoTime() + AN_ELECTION.toNanos();
    while (true) {
      try {
        return check.run();
      } catch (Halt halt) {
        throw new Refusal(String.valueOf(halt.getMessage()));
      } catch (Setback setback) {
        if (System.nanoTime() - deadline > 0) {
          throw new Refusal(
              "The checks could not finish: " + setback.getMessage() + ". Try again.");
        }
      } catch (ServerError failed) {
        if (!failed.isPassing() || System.nanoTime() - deadline > 0) {
          throw new Refusal(failed.withNextStep());
        }
      }
      Thread.sleep(PAUSE);
    }
  }

  /**
   * For work that goes on from where it was: a few setbacks are retried, and any other failure ends
   * the command.
   */
  static <T> T resuming(Check<T> work) throws IOException, InterruptedException {
    for (int attempt = 1; ; attempt++) {
      try {
        return work.run();
      } catch (Setback setback) {
        if (attempt == MOST_ATTEMPTS) {
          throw new Halt(
              "That could not finish: " + setback.getMessage() + ". Run the same command again.");
        }
      } catch (ServerError failed) {
        if (attempt == MOST_ATTEMPTS || !(failed.isPassing() || failed.isWrongCollection())) {
          throw new Halt(failed.withNextStep());
        }
      }
      Thread.sleep(PAUSE.multipliedBy(attempt));
    }
  }
}
