package dev.oxbow.events;

import java.io.IOException;
import java.util.List;

/**
 * Takes a job's events. One thread calls it. After any exception it is closed, and a new one is
 * opened.
 */
public interface Target extends AutoCloseable {
  /**
   * Returns when the events are safe. After a failure or a restart, some that were may come again,
   * with the same ids.
   */
  void deliver(List<Event> events) throws IOException, InterruptedException;

  @Override
  default void close() throws IOException {}
}
