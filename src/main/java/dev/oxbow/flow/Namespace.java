package dev.oxbow.flow;

/** A collection's full name. Database names hold no dot, so the first dot divides the two parts. */
public record Namespace(String database, String collection) {
  /** Where Oxbow keeps its own data on a server. */
  public static final String OXBOW_DATABASE = "__oxbow";

  public static Namespace parse(String fullName) {
    int dot = fullName.indexOf('.');
    return dot < 0
        ? new Namespace(fullName, "")
        : new Namespace(fullName.substring(0, dot), fullName.substring(dot + 1));
  }

  @Override
  public String toString() {
    return database + "." + collection;
  }
}
