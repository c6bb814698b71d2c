package dev.oxbow.verify;

import com.fasterxml.jackson.annotation.JsonValue;
import dev.oxbow.flow.Namespace;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * One thing in which the target is not the source.
 *
 * @param namespace as the target has it; empty for an account
 * @param id a document's {@code _id} in Extended JSON
 * @param field the path of a document's first differing field, or the name of an option, an index
 *     or an account
 */
public record Difference(
    Kind kind, String namespace, @Nullable String id, @Nullable String field, String detail) {
  /** What differs. */
  public enum Kind {
    MISSING_COLLECTION,
    EXTRA_COLLECTION,
    OPTION,
    INDEX,
    ACCOUNT,
    MISSING_DOCUMENT,
    EXTRA_DOCUMENT,
    DOCUMENT,
    ORDER;

    /** What the target has besides, and accounts, which a hosted one may refuse, lose no write. */
    boolean blocksCutover() {
      return this != EXTRA_COLLECTION && this != ACCOUNT;
    }

    @JsonValue
    @Override
    public String toString() {
      return name().toLowerCase(Locale.ROOT).replace('_', '-');
    }
  }

  static Difference inCatalog(Kind kind, Namespace name, @Nullable String field, String detail) {
    return new Difference(kind, name.toString(), null, field, detail);
  }

  @Override
  public String toString() {
    String part =
        switch (kind) {
          case OPTION -> "option ";
          case INDEX -> "index ";
          case ACCOUNT -> "";
          default -> "field ";
        };
    return (namespace
                + (id == null ? "" : " _id " + id)
                + (field == null ? "" : " " + part + field))
            .strip()
        + ": "
        + detail;
  }
}
