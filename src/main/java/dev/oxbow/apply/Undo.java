package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.CollectionRecord.Origin;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.ledger.Owners;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * Takes away from the target what a job wrote to one collection, and nothing else. It is safe to
 * repeat.
 */
public record Undo(Ledger ledger) {
  public static String describe(CollectionRecord record) {
    Namespace name = record.spec().namespace();
    return switch (record.origin()) {
      case CREATED -> "drop " + name;
      case FOUND_EMPTY ->
          record.spec().isView()
              ? "keep the view " + name + ", which was there before the job"
              : "empty " + name + ", which was there, empty, before the job";
      case ADOPTED -> "keep " + name + ", which was filled before the job";
      case MERGED ->
          "delete from " + name + " the documents that came from " + record.spec().sourceName();
    };
  }

  public void undo(CollectionRecord record) {
    Deployment target = ledger.target();
    CollectionSpec spec = record.spec();
    var catalog = new Catalog(target);
    if (record.origin() == Origin.FOUND_EMPTY || record.origin() == Origin.ADOPTED) {
      Expiry.release(target, record);
    }
    // A run can be killed between creating a collection and noting its UUID. Nothing was written to
    // it then.
    Optional<Catalog.Entry> entry =
        record.targetUuid() != null
            ? catalog.locate(spec.namespace(), record.targetUuid())
            : catalog
                .find(spec.namespace())
                .filter(found ->
                    record.origin() == Origin.CREATED
                        && (spec.isView() || catalog.isEmpty(found.namespace())));
    if (entry.isEmpty() || (spec.isView() && record.origin() != Origin.CREATED)) {
      return;
    }
    Namespace name = entry.get().namespace();
    Consumer<DocBuilder> run =
        command ->
            target.run(
                name.database(),
                Commands.durable(
                    command.put(
                        "collectionUUID",
                        target.server().guards(spec) ? entry.get().uuid() : null)));
    switch (record.origin()) {
      case CREATED -> run.accept(Doc.builder().put("drop", name.collection()));
      case FOUND_EMPTY -> run.accept(Commands.delete(spec.storage(name).collection(), Doc.EMPTY));
      case ADOPTED -> {}
      case MERGED -> {
        var owners = new Owners(ledger, record);
        owners.forEachBatch(keys -> {
          run.accept(Commands.delete(spec.storage(name).collection(), Key.anyOf(keys)));
          owners.release(keys);
        });
      }
    }
  }

  /** Drops the indexes that the job built and that the collection is no longer to have. */
  public void dropIndexesNotIn(CollectionRecord old, CollectionSpec wanted) {
    Namespace storage = old.spec().storage(old.spec().namespace());
    List<String> built =
        new Catalog(ledger.target())
            .indexes(storage).committed().stream().map(CollectionSpec::indexName).toList();
    for (Doc index : old.spec().secondaryIndexes()) {
      String name = CollectionSpec.indexName(index);
      if (old.origin() != Origin.MERGED
          && built.contains(name)
          && wanted.indexes().stream()
              .noneMatch(other ->
                  other.toBson().equals(index.toBson())
                      && other.child("key").equals(index.child("key")))) {
        ledger
            .target()
            .run(
                storage.database(),
                Commands.durable(
                    Doc.builder().put("dropIndexes", storage.collection()).put("index", name)));
      }
    }
  }
}
