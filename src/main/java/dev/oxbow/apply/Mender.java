package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.fold.Fold;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.mongo.Capability;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.util.List;
import java.util.Set;
import java.util.UUID;

/** Writes whole documents and indexes to one collection, apart from any stream of changes. */
public final class Mender {
  private final Deployment target;
  private final CollectionSpec spec;
  private final TargetCollection collection;
  private final ReplyBudget budget = ReplyBudget.ofHeap();

  /** Some document's key or unique value is another's on the target. That ends a transaction. */
  public static final class Taken extends RuntimeException {}

  public Mender(Deployment target, CollectionSpec spec, UUID targetUuid) {
    this.target = target;
    this.spec = spec;
    this.collection =
        new TargetCollection(
            target,
            new CollectionRecord(
                spec, targetUuid, CollectionRecord.Origin.ADOPTED, CollectionRecord.Stage.COPIED),
            List.of());
  }

  /** Creates the collection with its options, unless it is there. Returns its UUID. */
  public static UUID create(Deployment target, CollectionSpec spec) {
    try {
      target.run(spec.namespace().database(), TargetCatalog.creation(spec, target.server()));
    } catch (ServerError failed) {
      if (failed.code() != ServerError.NAMESPACE_EXISTS) {
        throw failed;
      }
    }
    UUID uuid =
        new Catalog(target)
            .find(spec.namespace())
            .orElseThrow(() -> TargetCatalog.tamperedWith(spec.namespace()))
            .uuid();
    new Sharder(target).shard(List.of(new Mender(target, spec, uuid).collection));
    buildEarly(target, spec, uuid);
    return uuid;
  }

  /** Builds the indexes that a new collection could not be given once it holds documents. */
  static void buildEarly(Deployment target, CollectionSpec spec, UUID uuid) {
    if (!target.server().can(Capability.LATE_UNIQUE_INDEXES)
        && new Catalog(target).isEmpty(spec.namespace())) {
      target.server().capabilities().fit(spec).secondaryIndexes().stream()
          .filter(index -> index.isTrue("unique") && !Expiry.isDeferred(index, target.server()))
          .forEach(index -> new Mender(target, spec, uuid).build(index, true));
    }
  }

  /**
   * Builds an index.
   *
   * @param held whether its expiry is to be held
   */
  public void build(Doc index, boolean held) {
    Doc form =
        held
            ? IndexForm.toBuild(spec, index, target.server())
            : IndexForm.withTrueExpiry(spec, index, target.server());
    run(collection.command("createIndexes").putDocs("indexes", List.of(form)));
  }

  public void dropIndex(String name) {
    run(collection.command("dropIndexes").put("index", name));
  }

  public void modify(Doc arguments) {
    run(
        collection.guarded(
            Doc.builder().put("collMod", spec.namespace().collection()).addAll(arguments)));
  }

  private void run(DocBuilder command) {
    target.run(collection.database(), Commands.durable(command));
  }

  /** Makes these writes together, in a transaction of their own where the collection takes one. */
  public void commit(List<? extends Change> changes) throws InterruptedException {
    try (Session session = target.openSession()) {
      if (collection.isLoose()) {
        write(session, changes);
      } else {
        Checkpointer.retryingConflicts(() -> session.transact(() -> write(session, changes)));
      }
    }
  }

  /** Makes them in the session's open transaction. They hold no delta. */
  public void write(Session session, List<? extends Change> changes) throws InterruptedException {
    var fold = new Fold();
    changes.forEach(fold::add);
    var writer =
        new CollectionWriter(session, budget, collection, List.copyOf(fold.writes()), (_, _) -> {});
    try {
      if (collection.isCapped()) {
        writer.writeInOrder();
      } else {
        writer.writeInPlace(null);
      }
    } catch (CollectionWriter.Clash clash) {
      throw clash.error == null || clash.error.code() == ServerError.DUPLICATE_KEY
          ? new Taken()
          : collection.explain(clash.documents, clash.error);
    }
  }

  /** The target's documents that may hold a unique value of one of these. It can name too many. */
  public Set<Key> holders(List<Doc> documents) {
    return Holders.of(target, collection, documents);
  }
}
