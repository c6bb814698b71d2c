package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Checkpoint.PendingDdl;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.CollectionRecord.Origin;
import dev.oxbow.ledger.CollectionRecord.Stage;
import dev.oxbow.ledger.Entries;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import java.time.Duration;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.locks.Lock;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * Applies DDL, which no transaction can hold. So the command is first committed as pending, with
 * the checkpoint and under the epoch, and then run. It names its collections by UUID, which makes
 * it safe to run again after a crash.
 */
final class DdlWriter {
  private static final Duration LOOK_EVERY = Duration.ofMillis(200);

  private final Deployment target;
  private final Catalog catalog;
  private final TargetCatalog collections;
  private final Checkpointer checkpointer;
  private final Entries entries;
  private volatile @Nullable Namespace blocked;

  DdlWriter(Deployment target, TargetCatalog collections, Checkpointer checkpointer) {
    this.target = target;
    this.catalog = new Catalog(target);
    this.collections = collections;
    this.checkpointer = checkpointer;
    this.entries = checkpointer.entries();
  }

  /** The collection whose DDL waits for an index build to end, if any. */
  Optional<Namespace> blocked() {
    return Optional.ofNullable(blocked);
  }

  /** Finishes what an earlier run left half done. */
  void recover() throws InterruptedException {
    runPending();
    collections.verify();
    place(collections.all());
  }

  /** Returns the collection, unless it is gone. */
  Optional<TargetCollection> apply(Ddl ddl, Position position) throws InterruptedException {
    CollectionSpec spec = ddl.spec();
    Checkpoint next = checkpointer.saved().advancedTo(position, 0);
    return switch (ddl) {
      case Ddl.Created created -> Optional.of(create(created, next));
      case Ddl.Dropped _ -> {
        commit(next.pending(drop(collections.get(spec.id()))), List.of(), spec.id());
        runPending();
        yield Optional.empty();
      }
      case Ddl.IndexesBuilt _ -> {
        TargetCollection collection = collections.get(spec.id());
        CollectionRecord changed = collection.record.with(spec);
        commit(next, List.of(changed), null);
        collection.record = changed;
        yield Optional.of(collection);
      }
      case Ddl.Renamed(_, UUID replaced) ->
          alter(spec, next, replaced, old -> rename(old, spec, replaced));
      case Ddl.IndexDropped(_, String name) ->
          alter(spec, next, null, old -> on(old, old.command("dropIndexes").put("index", name)));
      case Ddl.Modified(_, Doc arguments) -> alter(spec, next, null, old -> modify(old, arguments));
    };
  }

  private TargetCollection create(Ddl.Created created, Checkpoint next)
      throws InterruptedException {
    UUID replaced = created.replaced();
    var record =
        new CollectionRecord(
            created.spec(),
            null,
            replaced == null ? collections.originFor(created.spec()) : Origin.CREATED,
            created.needsCopy() ? Stage.COPYING : Stage.COPIED);
    commit(
        next.pending(replaced == null ? null : drop(collections.get(replaced))),
        List.of(record),
        replaced);
    runPending();
    TargetCollection collection = collections.add(record);
    place(List.of(collection));
    return collection;
  }

  private Optional<TargetCollection> alter(
      CollectionSpec spec,
      Checkpoint next,
      @Nullable UUID replaced,
      Function<TargetCollection, PendingDdl> command)
      throws InterruptedException {
    TargetCollection collection = collections.get(spec.id());
    Lock alone = collection.ddlLock.writeLock();
    if (!alone.tryLock()) {
      blocked = collection.isConsistent() ? collection.spec().namespace() : null;
      alone.lockInterruptibly();
    }
    try {
      // A build that an earlier run began goes on without it.
      while (catalog.indexes(collection.spec().namespace()).building()) {
        blocked = collection.spec().namespace();
        Thread.sleep(LOOK_EVERY);
      }
      blocked = null;
      CollectionRecord changed = collection.record.with(spec);
      commit(next.pending(command.apply(collection)), List.of(changed), replaced);
      runPending();
      collection.record = changed;
      collection.builtIndexes = null;
    } finally {
      alone.unlock();
    }
    return Optional.of(collection);
  }

  private void commit(Checkpoint next, List<CollectionRecord> changed, @Nullable UUID gone)
      throws InterruptedException {
    checkpointer.commit(
        next,
        () -> {
          entries.save(changed);
          if (gone != null) {
            entries.forget(gone);
          }
        });
    if (gone != null) {
      collections.remove(gone);
    }
  }

  private void place(Collection<TargetCollection> candidates) throws InterruptedException {
    List<CollectionRecord> placed = collections.place(candidates);
    if (!placed.isEmpty()) {
      commit(checkpointer.saved(), placed, null);
    }
  }

  private static PendingDdl on(TargetCollection collection, DocBuilder command) {
    return new PendingDdl(collection.database(), command.build());
  }

  private static PendingDdl drop(TargetCollection collection) {
    return on(collection, collection.command("drop"));
  }

  private PendingDdl rename(
      TargetCollection collection, CollectionSpec renamed, @Nullable UUID replaced) {
    DocBuilder rename =
        Doc.builder()
            .put("renameCollection", collection.spec().namespace().toString())
            .put("to", renamed.namespace().toString())
            .put("dropTarget", replaced == null ? null : collections.get(replaced).uuid());
    return new PendingDdl("admin", collection.guarded(rename).build());
  }

  /** A change to an index that is not built yet is in the spec, and takes effect when it is. */
  private PendingDdl modify(TargetCollection collection, Doc arguments) {
    DocBuilder command = collection.command("collMod").addAll(arguments.without("index").build());
    Doc index = arguments.child("index");
    if (!index.isEmpty()
        && catalog.indexes(collection.spec().namespace()).committed().stream()
            .anyMatch(
                built -> CollectionSpec.indexName(built).equals(CollectionSpec.indexName(index)))) {
      command.put("index", Expiry.held(index));
    }
    return on(collection, command);
  }

  private void runPending() throws InterruptedException {
    PendingDdl pending = checkpointer.saved().pendingDdl();
    if (pending == null) {
      return;
    }
    try {
      target.run(pending.database(), Commands.durable(pending.command().without()));
    } catch (ServerError failed) {
      if (!isDoneAlready(pending.command(), failed)) {
        throw explain(pending.command(), failed);
      }
    }
    checkpointer.commit(checkpointer.saved().pending(null), () -> {});
  }

  private boolean isDoneAlready(Doc command, ServerError failed) {
    return switch (command.first().name()) {
      case "drop" -> failed.isWrongCollection();
      case "dropIndexes" -> failed.code() == ServerError.INDEX_NOT_FOUND;
      case "renameCollection" ->
          !failed.isPassing()
              && catalog
                  .find(Namespace.parse(command.get("to").asString()))
                  .filter(there -> command.get("collectionUUID").asUuid().equals(there.uuid()))
                  .isPresent();
      default -> false;
    };
  }

  private static RuntimeException explain(Doc command, ServerError failed) {
    return failed.code() != ServerError.NAMESPACE_EXISTS
        ? failed
        : new Halt(
            "The source renamed "
                + command.first().asString()
                + " to "
                + command.get("to").asString()
                + ", and on the target that name belongs to a collection that this job did not"
                + " write. Drop or rename that collection, then run the same command again.");
  }
}
