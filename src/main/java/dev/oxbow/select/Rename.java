package dev.oxbow.select;

import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Namespace;
import java.util.Iterator;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A new name for what a pattern matches. Each {@code *} in the new name stands for what the next
 * wildcard of the same part matched, so {@code shop_*.*=eu_*.*} moves whole databases.
 */
public record Rename(NamespacePattern from, NamespacePattern to) {
  private static final Pattern NOT_IN_DATABASE = Pattern.compile("[/\\\\ \"$?\\x00]");

  public Rename {
    if (NOT_IN_DATABASE.matcher(to.database()).find()
        || to.collection().matches("(?s)system\\..*|.*[$?\\x00].*")
        || Selection.isServers(to.database())) {
      throw new Refusal(
          "'"
              + to
              + "' cannot be a new name. Use an ordinary database and collection, without $, ? or"
              + " spaces.");
    }
    if (stars(to.database()) > stars(from.database())
        || (stars(to.collection()) > stars(from.collection()) && !to.collection().equals("*"))) {
      throw new Refusal(
          "'"
              + to
              + "' has a * with no * to match in '"
              + from
              + "'. Write out that part of the new name.");
    }
  }

  static Rename parse(String typed) {
    String[] sides = typed.split("=", -1);
    if (sides.length != 2) {
      throw new Refusal(
          "--rename '"
              + typed
              + "' needs one = between two names. Write it as 'shop.orders=archive.orders' or"
              + " 'shop=shop2'.");
    }
    return new Rename(NamespacePattern.parse(sides[0]), NamespacePattern.parse(sides[1]));
  }

  /** For a name that {@link #from} matches. */
  Namespace apply(Namespace name) {
    return new Namespace(
        fill(from.database(), name.database(), to.database()),
        to.collection().equals("*") && stars(from.collection()) != 1
            ? name.collection()
            : fill(from.collection(), name.collection(), to.collection()));
  }

  /** The rule that undoes this one, if the new names tell the old. */
  Optional<Rename> inverse() {
    boolean keepsCollection = to.collection().equals("*") && stars(from.collection()) != 1;
    NamespacePattern renamed =
        keepsCollection ? new NamespacePattern(to.database(), from.collection()) : to;
    try {
      return Optional.of(
          new Rename(renamed, keepsCollection ? new NamespacePattern(from.database(), "*") : from));
    } catch (Refusal _) {
      return Optional.empty();
    }
  }

  private static String fill(String pattern, String name, String template) {
    Iterator<String> matched = NamespacePattern.wildcards(pattern, name).orElseThrow().iterator();
    return Pattern.compile("\\*")
        .matcher(template)
        .replaceAll(_ -> Matcher.quoteReplacement(matched.next()));
  }

  private static long stars(String pattern) {
    return pattern.chars().filter(letter -> letter == '*').count();
  }

  @Override
  public String toString() {
    return from + "=" + to;
  }
}
