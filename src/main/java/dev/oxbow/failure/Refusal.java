package dev.oxbow.failure;

import java.util.List;

/**
 * The request is turned down before anything is written. The message gives the cause and the next
 * step.
 */
public final class Refusal extends RuntimeException {
  private static final int MOST_LISTED = 20;

  public Refusal(String message) {
    super(message);
  }

  /** Refuses with all the findings at once, if there are any. */
  public static void ifAny(List<String> findings) {
    if (findings.size() == 1) {
      throw new Refusal(findings.getFirst());
    }
    if (!findings.isEmpty()) {
      var message = new StringBuilder(findings.size() + " things stand in the way:");
      findings.stream()
          .limit(MOST_LISTED)
          .forEach(finding -> message.append("\n  - ").append(finding));
      if (findings.size() > MOST_LISTED) {
        message.append("\n  and ").append(findings.size() - MOST_LISTED).append(" more.");
      }
      throw new Refusal(message.toString());
    }
  }
}
