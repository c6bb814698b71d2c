package dev.oxbow.select;

import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Namespace;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * {@code db} or {@code db.collection}, where {@code *} is any run of characters and {@code ?} is
 * any one.
 */
public record NamespacePattern(String database, String collection) {
  public static NamespacePattern parse(String typed) {
    String text = typed.strip();

    Namespace parts = Namespace.parse(text);
    if (parts.database().isEmpty() || text.equals(parts.database() + ".")) {
      throw new Refusal(
          "'" + typed + "' is not a namespace pattern. Write 'db', 'db.collection' or 'db.*'.");
    }
    return new NamespacePattern(
        parts.database(), parts.collection().isEmpty() ? "*" : parts.collection());
  }

  public boolean matches(Namespace namespace) {
    return matchesDatabase(namespace.database()) && fits(collection, namespace.collection());
  }

  public boolean matchesDatabase(String name) {
    return fits(database, name);
  }

  public boolean matchesAllOf(String name) {
    return collection.equals("*") && matchesDatabase(name);
  }

  /** The names that look most like this pattern, for someone who has mistyped it. */
  public List<String> nearest(List<String> names, int most) {
    Set<String> pairs = letterPairs(toString());
    return names.stream()
        .sorted(
            Comparator.comparingLong(
                name -> -letterPairs(name).stream().filter(pairs::contains).count()))
        .limit(most)
        .toList();
  }

  private static Set<String> letterPairs(String name) {
    String lower = name.toLowerCase(Locale.ROOT);
    return IntStream.range(1, lower.length())
        .mapToObj(end -> lower.substring(end - 1, end + 1))
        .collect(Collectors.toSet());
  }

  /**
   * Goes back only to the latest star, so many stars cannot make it slow, as they would a regular
   * expression.
   */
  private static boolean fits(String pattern, String name) {
    return pattern.equals("*") || wildcards(pattern, name).isPresent();
  }

  /**
   * What each star stands for, if the name fits. It goes back only to the latest star, so many
   * stars cannot make it slow, as they would a regular expression.
   */
  static Optional<List<String>> wildcards(String pattern, String name) {
    var matched = new ArrayList<String>();
    int inPattern = 0;
    int inName = 0;
    int afterStar = -1;
    int starStart = 0;
    int starEnd = 0;
    while (inName < name.length()) {
      int wanted = inPattern < pattern.length() ? pattern.codePointAt(inPattern) : -1;
      if (wanted == '*') {
        afterStar = ++inPattern;
        starStart = inName;
        starEnd = inName;
        matched.add("");
      } else if (wanted == '?' || wanted == name.codePointAt(inName)) {
        inPattern += Character.charCount(wanted);
        inName = name.offsetByCodePoints(inName, 1);
      } else if (afterStar >= 0) {
        starEnd = name.offsetByCodePoints(starEnd, 1);
        matched.set(matched.size() - 1, name.substring(starStart, starEnd));
        inPattern = afterStar;
        inName = starEnd;
      } else {
        return Optional.empty();
      }
    }
    String rest = pattern.substring(inPattern);
    matched.addAll(Collections.nCopies(rest.length(), ""));
    return rest.chars().allMatch(letter -> letter == '*') ? Optional.of(matched) : Optional.empty();
  }

  @Override
  public String toString() {
    return database + "." + collection;
  }

  /** With its wildcards as plain characters, which is how a wider pattern matches it. */
  Namespace asName() {
    return new Namespace(database, collection);
  }
}
