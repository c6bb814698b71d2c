package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import java.util.List;
import java.util.UUID;

/**
 * A source collection as the catalog describes it.
 *
 * @param id what the flow calls it. A collection that leaves the selection and returns gets a new
 *     one.
 * @param options as it was created or first seen; later changes travel as {@link Ddl.Modified}
 * @param indexes the committed ones, {@code _id} included, with their true expiry
 */
public record CollectionSpec(
    UUID id, UUID sourceUuid, Namespace namespace, Doc options, List<Doc> indexes) {
  public CollectionSpec {
    indexes = List.copyOf(indexes);
  }

  public static CollectionSpec fromDoc(Doc stored) {
    return new CollectionSpec(
        stored.get("id").asUuid(),
        stored.get("sourceUuid").asUuid(),
        Namespace.parse(stored.get("namespace").asString()),
        stored.child("options"),
        stored.docs("indexes"));
  }

  public static String indexName(Doc index) {
    return index.get("name").asString();
  }

  public static boolean isIdIndex(Doc index) {
    return indexName(index).equals("_id_");
  }

  public static boolean isUnique(Doc index) {
    return !isIdIndex(index) && (index.isTrue("unique") || index.isTrue("prepareUnique"));
  }

  public CollectionSpec named(Namespace name) {
    return new CollectionSpec(id, sourceUuid, name, options, indexes);
  }

  public CollectionSpec withIndexes(List<Doc> changed) {
    return new CollectionSpec(id, sourceUuid, namespace, options, changed);
  }

  public List<Doc> secondaryIndexes() {
    return indexes.stream().filter(index -> !isIdIndex(index)).toList();
  }

  /** Whether writes to documents with different keys can get in each other's way. */
  public boolean couplesDocuments() {
    return options.has("collation") || indexes.stream().anyMatch(CollectionSpec::isUnique);
  }

  public Doc toDoc() {
    return Doc.builder()
        .put("id", id)
        .put("sourceUuid", sourceUuid)
        .put("namespace", namespace.toString())
        .put("options", options)
        .putDocs("indexes", indexes)
        .build();
  }
}
