package dev.oxbow.job;

import dev.oxbow.accounts.Accounts;
import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.capture.Throttle;
import dev.oxbow.failure.Refusal;
import dev.oxbow.select.Selection;
import dev.oxbow.time.Durations;
import java.time.Duration;
import java.util.Locale;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * How a job goes about its work.
 *
 * @param accounts null for what suits the selection
 * @param rate as {@code --rate} takes it; null for no limit
 * @param maxLoad zero for no limit
 * @param merge whether others may write to the same collections on the target
 * @param twoWay whether applications write to both sides, once the copy is done
 */
public record Conduct(
    DdlPolicy ddl,
    Accounts.@Nullable Choice accounts,
    Duration delay,
    @Nullable String rate,
    int maxLoad,
    boolean merge,
    boolean twoWay,
    TrailOptions trail) {
  public static final int USUAL_MAX_LOAD = 100;
  public static final Conduct USUAL =
      new Conduct(
          DdlPolicy.APPLY_ALL,
          null,
          Duration.ZERO,
          null,
          USUAL_MAX_LOAD,
          false,
          false,
          TrailOptions.USUAL);

  public Conduct {
    if (maxLoad < 0) {
      throw new Refusal(
          "--max-load "
              + maxLoad
              + " is negative. Give a number of operations, or 0 for no limit.");
    }
    var _ = limits(rate, maxLoad);
  }

  public static Duration durationOf(String option, String typed) {
    return typed.strip().equals("0")
        ? Duration.ZERO
        : Durations.parse(typed)
            .orElseThrow(() ->
                new Refusal(
                    option + " '" + typed + "' is not a duration. Write it as 90s, 30m or 2h."));
  }

  Conduct at(@Nullable String changed) {
    return new Conduct(ddl, accounts, delay, changed, maxLoad, merge, twoWay, trail);
  }

  public Throttle.Limits limits() {
    return limits(rate, maxLoad);
  }

  private static Throttle.Limits limits(@Nullable String rate, int maxLoad) {
    if (rate == null) {
      return new Throttle.Limits(0, false, maxLoad);
    }
    Matcher parts =
        Pattern.compile(
                "(?i)(\\d{1,3}(?:[,_]\\d{3}){1,3}|\\d{1,10}(?:\\.\\d{1,2})?)\\s*(?:([kmg])i?b|doc(?:ument)?s)?\\s*(?:/\\s*s(?:ec)?)?")
            .matcher(rate.strip());
    boolean inBytes = parts.matches() && parts.group(2) != null;
    long perSecond =
        !parts.matches()
            ? 0
            : (long)
                (Double.parseDouble(parts.group(1).replaceAll("[,_]", ""))
                    * (inBytes
                        ? 1 << (10 * (1 + "kmg".indexOf(parts.group(2).toLowerCase(Locale.ROOT))))
                        : 1));
    if (perSecond < 1) {
      throw new Refusal(
          "--rate '"
              + rate
              + "' is not a rate. Give documents a second, such as 5000, or bytes a second, such as"
              + " 20MB/s.");
    }
    return new Throttle.Limits(perSecond, inBytes, maxLoad);
  }

  /** For the way back, which carries the accounts that this way did. */
  Conduct reversed(Selection forward) {
    return new Conduct(
        ddl, accountsFor(forward), Duration.ZERO, rate, maxLoad, false, false, trail);
  }

  Accounts.Choice accountsFor(Selection selection) {
    return accounts != null ? accounts : Accounts.Choice.usualFor(selection);
  }
}
