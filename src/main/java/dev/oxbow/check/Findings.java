package dev.oxbow.check;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.oxbow.mongo.ServerError;
import java.util.Comparator;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** What the checks have found. Each message gives the cause and the remedy. */
public final class Findings {
  /** What a finding means for the job. */
  public enum Severity {
    /** The job is refused. */
    BLOCKER,
    /** The job runs, and the operator should know. */
    WARNING,
    /** A fact that was checked, and is in order. */
    OK;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT);
    }
  }

  /** One of them, as {@code check --json} prints it. */
  public record Finding(Severity severity, String topic, String message) {}

  private final Set<Finding> findings = new LinkedHashSet<>();

  public synchronized void add(Severity severity, String topic, String message) {
    findings.add(new Finding(severity, topic, message));
  }

  public void block(String topic, String message) {
    add(Severity.BLOCKER, topic, message);
  }

  public void warn(String topic, String message) {
    add(Severity.WARNING, topic, message);
  }

  public void ok(String topic, String message) {
    add(Severity.OK, topic, message);
  }

  /** The gravest first. */
  public synchronized List<Finding> all() {
    return findings.stream().sorted(Comparator.comparing(Finding::severity)).toList();
  }

  public List<String> messages(Severity severity) {
    return all().stream()
        .filter(finding -> finding.severity == severity)
        .map(Finding::message)
        .toList();
  }

  /** A check that the user may not run is reported as not done. */
  void ifAllowed(String topic, Runnable check) {
    try {
      check.run();
    } catch (ServerError failed) {
      if (!failed.isForbidden()) {
        throw failed;
      }
      warn(
          topic,
          "The "
              + topic
              + " was not checked: "
              + failed.getMessage()
              + ". Grant clusterMonitor there, or check it yourself.");
    }
  }
}
