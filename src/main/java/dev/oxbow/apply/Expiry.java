package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;

/**
 * Holds and releases TTL expiry on the target. While changes arrive it is held: the source's own
 * deletes come as changes, and a lagging target would expire a document whose date the source has
 * since extended.
 */
public final class Expiry {
  static final String SECONDS = "expireAfterSeconds";

  private Expiry() {}

  public static boolean concerns(CollectionSpec spec) {
    return spec.indexes().stream().anyMatch(index -> index.has(SECONDS));
  }

  /**
   * An index, or a {@code collMod} of one, with its expiry put off for as long as the server
   * allows.
   */
  static Doc held(Doc index) {
    return index.has(SECONDS)
        ? index.without(SECONDS).put(SECONDS, Integer.MAX_VALUE).build()
        : index;
  }

  /**
   * Gives the collection's TTL indexes the source's values, as far as they and the collection
   * exist.
   */
  public static void release(Deployment target, CollectionRecord record) {
    if (record.targetUuid() == null) {
      return;
    }
    for (Doc index : record.spec().indexes()) {
      if (index.has(SECONDS)) {
        var _ =
            Catalog.underCurrentName(
                record.spec().namespace(), name -> set(target, record, name, index));
      }
    }
  }

  private static boolean set(
      Deployment target, CollectionRecord record, String collection, Doc index) {
    Doc change = Doc.builder().add(index.get("name")).add(index.get(SECONDS)).build();
    try {
      target.run(
          record.spec().namespace().database(),
          Commands.durable(
              Doc.builder()
                  .put("collMod", collection)
                  .put("collectionUUID", record.targetUuid())
                  .put("index", change)));
      return true;
    } catch (ServerError failed) {
      if (failed.code() != ServerError.INDEX_NOT_FOUND) {
        throw failed;
      }
      return false;
    }
  }
}
