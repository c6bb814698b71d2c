package dev.oxbow.failure;

/** A server is too old for the current driver. Nothing has been written. */
public final class NeedsOlderDriver extends RuntimeException {
  public NeedsOlderDriver(String message) {
    super(message);
  }
}
