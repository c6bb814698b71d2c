package dev.oxbow.select;

import dev.oxbow.flow.Namespace;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/** The namespaces that a job moves: those included (all, by default) and not excluded. */
public record Selection(List<NamespacePattern> includes, List<NamespacePattern> excludes) {
  private static final Set<String> SERVER_DATABASES =
      Set.of("admin", "config", "local", Namespace.OXBOW_DATABASE);

  public static Selection of(List<String> includes, List<String> excludes) {
    return new Selection(parse(includes), parse(excludes));
  }

  private static List<NamespacePattern> parse(List<String> patterns) {
    return patterns.stream().map(NamespacePattern::parse).distinct().toList();
  }

  public List<String> includeTexts() {
    return includes.stream().map(NamespacePattern::toString).toList();
  }

  public List<String> excludeTexts() {
    return excludes.stream().map(NamespacePattern::toString).toList();
  }

  /** Whether the database can hold something selected. */
  public boolean reaches(String database) {
    return !SERVER_DATABASES.contains(database)
        && (includes.isEmpty()
            || includes.stream().anyMatch(pattern -> pattern.matchesDatabase(database)))
        && excludes.stream().noneMatch(pattern -> pattern.matchesAllOf(database));
  }

  public boolean contains(Namespace namespace) {
    return !SERVER_DATABASES.contains(namespace.database())
        && !isBookkeeping(namespace.collection())
        && (includes.isEmpty() || includes.stream().anyMatch(pattern -> pattern.matches(namespace)))
        && excludes.stream().noneMatch(pattern -> pattern.matches(namespace));
  }

  /**
   * The server's own collections. Views and time series are judged by their visible names instead.
   */
  private static boolean isBookkeeping(String collection) {
    return collection.startsWith("system.") && !collection.equals("system.js");
  }

  /** Whether this selection differs from an earlier one by further excludes at most. */
  public boolean narrows(Selection earlier) {
    return Set.copyOf(includes).equals(Set.copyOf(earlier.includes))
        && excludes.containsAll(earlier.excludes);
  }

  /** As it would be typed. */
  @Override
  public String toString() {
    List<String> options =
        Stream.concat(
                includes.stream().map(pattern -> "--include '" + pattern + "'"),
                excludes.stream().map(pattern -> "--exclude '" + pattern + "'"))
            .toList();
    return options.isEmpty() ? "no --include or --exclude" : String.join(" ", options);
  }
}
