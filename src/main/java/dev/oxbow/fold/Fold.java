package dev.oxbow.fold;

import dev.oxbow.bson.Key;
import dev.oxbow.flow.Change;
import dev.oxbow.fold.Write.Kind;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * One collection's changes, reduced to one write for each key. The result is right if the deletes
 * run first, since keys such as 6 and 6.0 are two here and one to the server.
 */
public final class Fold {
  private final Map<Key, Write> writes = new LinkedHashMap<>();

  public void add(Change change) {
    Write earlier = writes.get(change.key());
    if (earlier != null && change instanceof Change.Insert) {
      // Inserts stay in the source's order, which a capped collection shows.
      writes.remove(change.key());
    }
    writes.put(change.key(), after(earlier, change.key(), change));
  }

  /** Drops what was gathered for a key that has turned dirty. */
  public void forget(Key key) {
    writes.remove(key);
  }

  public Collection<Write> writes() {
    return writes.values();
  }

  private static Write after(@Nullable Write earlier, Key key, Change change) {
    return switch (change) {
      case Change.Delete _ -> new Write(Kind.DELETE, key, null);
      case Change.Refetched(_, _, var document) ->
          new Write(document == null ? Kind.DELETE : Kind.RESTORE, key, document);
      case Change.Insert insert ->
          new Write(earlier == null ? Kind.INSERT : Kind.REWRITE, key, insert.document());
      case Change.Replace replace -> new Write(replacing(earlier), key, replace.document());
      case Change.Delta delta -> {
        // After a delete there is nothing to patch. The lane finds that out, and reports it as
        // drift.
        Write write =
            earlier == null
                ? new Write(Kind.PATCH, key, null)
                : earlier.kind() == Kind.DELETE ? new Write(Kind.REWRITE, key, null) : earlier;
        write.diffs().add(delta.diff());
        yield write;
      }
    };
  }

  private static Kind replacing(@Nullable Write earlier) {
    return switch (earlier == null ? Kind.REPLACE : earlier.kind()) {
      case INSERT -> Kind.INSERT;
      case RESTORE -> Kind.RESTORE;
      case REPLACE, PATCH -> Kind.REPLACE;
      case REWRITE, DELETE -> Kind.REWRITE;
    };
  }
}
