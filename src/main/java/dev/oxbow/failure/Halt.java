package dev.oxbow.failure;

/**
 * A running job cannot go on until the operator acts. The message gives the cause and the next
 * step.
 */
public class Halt extends RuntimeException {
  public Halt(String message) {
    super(message);
  }
}
