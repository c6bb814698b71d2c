package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Session;
import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.UUID;

/** Reads dirty keys from the source, each batch at one known cluster time. */
final class Refetcher {
  private static final int MOST_KEYS = 10_000;

  /**
   * What the source held at a time. The changes that delete come first, as a key may equal a
   * document's id.
   */
  record Read(UUID collection, long timestamp, List<Change.Refetched> results, int bytes) {}

  private final Deployment source;
  private int keysPerRead = MOST_KEYS;

  Refetcher(Deployment source) {
    this.source = source;
  }

  /** As many keys as are likely to fit one reply. */
  int keysPerRead() {
    return keysPerRead;
  }

  /**
   * Returns nothing if the collection is gone. With large documents, the read covers only some of
   * the keys.
   */
  Optional<Read> read(CollectionSpec spec, List<Key> keys, long notBefore) {
    return Catalog.underCurrentName(
        spec.namespace(),
        name -> {
          Doc find =
              Doc.builder()
                  .put("find", name)
                  .put("collectionUUID", spec.sourceUuid())
                  .put("filter", Key.anyOf(keys))
                  .put("batchSize", Integer.MAX_VALUE)
                  .put("readConcern", Deployment.readAfter("snapshot", notBefore))
                  .build();
          try (Session session = source.openSession();
              Cursor cursor = session.open(spec.namespace().database(), find)) {
            List<Doc> found = cursor.next();
            boolean complete = cursor.isExhausted() || found.size() == keys.size();
            keysPerRead =
                complete ? Math.min(MOST_KEYS, keysPerRead * 2) : Math.max(1, found.size() / 2);
            return new Read(
                spec.id(),
                cursor.readTimestamp(),
                results(spec.id(), complete ? keys : List.of(), found),
                cursor.batchBytes());
          }
        });
  }

  private static List<Change.Refetched> results(
      UUID collection, List<Key> lookedFor, List<Doc> found) {
    var absent = new LinkedHashSet<>(lookedFor);
    found.forEach(document -> absent.remove(document.id()));
    var results = new ArrayList<Change.Refetched>();
    absent.forEach(key -> results.add(new Change.Refetched(collection, key, null)));
    found.forEach(document ->
        results.add(new Change.Refetched(collection, document.id(), document.detach())));
    return results;
  }
}
