package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.bson.Key;
import org.jspecify.annotations.Nullable;

/**
 * A stretch of a collection's {@code _id} index, and how far its copy has come.
 *
 * @param min included; null at the start of the index
 * @param max excluded; null at the end of the index
 * @param last the last key copied, if any
 * @param ordered false for a whole collection that is read in the server's own order, and so again
 *     from its start after an interruption
 */
public record Range(
    @Nullable Key min,
    @Nullable Key max,
    @Nullable Key last,
    long documents,
    boolean done,
    boolean ordered) {
  public static Range between(@Nullable Key min, @Nullable Key max) {
    return new Range(min, max, null, 0, false, true);
  }

  public static Range unordered() {
    return new Range(null, null, null, 0, false, false);
  }

  public static Range fromDoc(Doc stored) {
    return new Range(
        key(stored.find("min")),
        key(stored.find("max")),
        key(stored.find("last")),
        stored.get("documents").asLong(),
        stored.isTrue("done"),
        stored.isTrue("ordered"));
  }

  private static @Nullable Key key(@Nullable Field field) {
    return field == null ? null : field.asKey();
  }

  public Range through(Key key, int moreDocuments) {
    return new Range(min, max, key, documents + moreDocuments, false, ordered);
  }

  public Range finished() {
    return new Range(min, max, null, documents, true, ordered);
  }

  public Doc toDoc() {
    return Doc.builder()
        .put("min", min)
        .put("max", max)
        .put("last", last)
        .put("documents", documents)
        .put("done", done)
        .put("ordered", ordered)
        .build();
  }
}
