package dev.oxbow.job;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.oxbow.verify.Verdict;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** How an order went, or is going. */
public record Answer(int format, Outcome outcome, List<String> lines, @Nullable Verdict verdict) {
  static final int FORMAT = 1;

  /** What the lines are about. */
  public enum Outcome {
    WORKING,
    DONE,
    DIFFERS,
    NEEDS_CONSENT,
    REFUSED,
    FAILED;

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  static Answer of(Outcome outcome, List<String> lines) {
    return new Answer(FORMAT, outcome, lines, null);
  }

  static Answer of(Verdict verdict) {
    return new Answer(
        FORMAT,
        verdict.equal()
            ? Outcome.DONE
            : verdict.differenceCount() > 0 ? Outcome.DIFFERS : Outcome.FAILED,
        List.of(),
        verdict);
  }
}
