package dev.oxbow.console;

import dev.oxbow.connections.Connections;
import dev.oxbow.job.Phase;
import dev.oxbow.job.Status;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The API's own requests and results. */
public final class Messages {
  private Messages() {}

  /**
   * Why a request failed.
   *
   * @param needsConsent whether the same request with {@code yes} would do what the message lists
   */
  public record Problem(String error, boolean needsConsent) {}

  /** Every job, without its collections. */
  public record JobList(List<JobLine> jobs) {}

  /** One of them. */
  public record JobLine(
      String name,
      String source,
      String target,
      Phase phase,
      boolean running,
      boolean readyForCutover,
      @Nullable Double lagSeconds,
      long copied,
      long total,
      @Nullable String waitingOn) {}

  /** Some of the collections that match a search. */
  public record CollectionPage(
      int matching, int offset, int limit, List<Status.Collection> collections) {}

  /** The newest versions that lost, each as a line of Extended JSON. */
  public record ConflictList(long count, List<String> newest) {}

  /** The stored connections. */
  public record ConnectionList(List<Connections.Entry> connections) {}

  /** A connection string, a {@code @name} or a {@code local:DIR}. */
  public record Place(String address) {}

  /** As {@code --rate}; null for no limit. */
  public record RateChange(@Nullable String rate) {}

  /** As the options of {@code oxbow verify}. */
  public record VerifyOrder(boolean full, boolean repair, boolean yes) {}

  /** As the options of {@code oxbow cutover}. */
  public record CutoverOrder(boolean reverse, boolean yes) {}
}
