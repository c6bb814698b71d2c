package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Something that happens to one document. */
public sealed interface Change extends Event {
  UUID collection();

  Key key();

  record Insert(UUID collection, Key key, Doc document) implements Change {}

  record Replace(UUID collection, Key key, Doc document) implements Change {}

  /**
   * A diff in either of the oplog's own formats, valid only for the version that the changes before
   * it leave.
   */
  record Delta(UUID collection, Key key, Doc diff) implements Change {}

  record Delete(UUID collection, Key key) implements Change {}

  /** What the source held under a dirty key at this very position: a document, or none. */
  record Refetched(UUID collection, Key key, @Nullable Doc document) implements Change {}
}
