package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Batches;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/** Reads documents by their keys, in bounded memory whatever their size. For one thread. */
public final class Lookup {
  private static final int MOST_BYTES = 8 << 20;

  private int atOnce = Batches.MAX_ITEMS;

  /**
   * What one read showed.
   *
   * @param asked the first of the keys, as many as it covers
   * @param documents under their own ids, which may be spelled another way than the keys
   * @param twice the ids that two shards hold
   */
  public record Found(List<Key> asked, Map<Key, Doc> documents, Set<Key> twice) {}

  /**
   * Reads as many of the keys as fit.
   *
   * @param find makes the command for some keys
   */
  public Found read(
      Session session, String database, List<Key> keys, Function<List<Key>, DocBuilder> find) {
    while (true) {
      List<Key> asked =
          Batches.split(keys.subList(0, Math.min(keys.size(), atOnce)), Key::size).getFirst();
      var found = new Found(asked, new LinkedHashMap<>(), new HashSet<>());
      long bytes = 0;
      try (Cursor cursor =
          session.open(database, find.apply(asked).put("batchSize", Integer.MAX_VALUE).build())) {
        while (!cursor.isExhausted() && (bytes < MOST_BYTES || asked.size() == 1)) {
          for (Doc document : cursor.next()) {
            if (found.documents.put(document.id(), document) != null) {
              found.twice.add(document.id());
            }
          }
          bytes += cursor.batchBytes();
        }
        if (cursor.isExhausted()) {
          atOnce = bytes < MOST_BYTES / 2 ? Math.min(Batches.MAX_ITEMS, atOnce * 2) : atOnce;
          return found;
        }
        atOnce = Math.max(1, Math.min(found.documents.size(), asked.size()) / 2);
      }
    }
  }
}
