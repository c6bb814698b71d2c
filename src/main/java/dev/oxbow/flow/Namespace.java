package dev.oxbow.flow;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.UUID;

/** A collection's full name. Database names hold no dot, so the first dot divides the two parts. */
public record Namespace(String database, String collection) {
  /** Where Oxbow keeps its own data on a server. */
  public static final String OXBOW_DATABASE = "__oxbow";

  private static final String BUCKETS_PREFIX = "system.buckets.";

  public static Namespace parse(String fullName) {
    int dot = fullName.indexOf('.');
    return dot < 0
        ? new Namespace(fullName, "")
        : new Namespace(fullName.substring(0, dot), fullName.substring(dot + 1));
  }

  /** Where a time series of this name keeps its documents. */
  public Namespace buckets() {
    return new Namespace(database, BUCKETS_PREFIX + collection);
  }

  /** The name that clients use, which for buckets is that of their time series. */
  public Namespace visible() {
    return collection.startsWith(BUCKETS_PREFIX)
        ? new Namespace(database, collection.substring(BUCKETS_PREFIX.length()))
        : this;
  }

  /** Stands in for the UUID that a view does not have. */
  public UUID asUuid() {
    return UUID.nameUUIDFromBytes(toString().getBytes(UTF_8));
  }

  @Override
  public String toString() {
    return database + "." + collection;
  }
}
