package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Namespace;
import dev.oxbow.ledger.Checkpoint.PendingDdl;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Runs the DDL command that is on record as pending. It checks its collection's UUID, which makes
 * it safe to repeat.
 */
final class PendingCommands {
  /** A sharded target keeps the index of its shard key, which the source may not need. */
  private static final Set<Integer> INDEX_STAYS_OR_IS_GONE =
      Set.of(370, ServerError.INDEX_NOT_FOUND);

  private final Deployment target;
  private final Catalog catalog;
  private final Checkpointer checkpointer;

  PendingCommands(Deployment target, Checkpointer checkpointer) {
    this.target = target;
    this.catalog = new Catalog(target);
    this.checkpointer = checkpointer;
  }

  PendingDdl on(CollectionRecord record, DocBuilder command) {
    UUID uuid = Objects.requireNonNull(record.targetUuid());
    return new PendingDdl(
        record.spec().namespace(),
        uuid,
        command.put("collectionUUID", target.server().guards(record.spec()) ? uuid : null).build());
  }

  PendingDdl drop(CollectionRecord record) {
    return on(record, Doc.builder().put("drop", record.spec().namespace().collection()));
  }

  PendingDdl rename(CollectionRecord record, Namespace to, @Nullable TargetCollection replaced) {
    DocBuilder rename =
        Doc.builder()
            .put("renameCollection", record.spec().namespace().toString())
            .put("to", to.toString());
    if (replaced != null && replaced.isGuarded()) {
      rename.put("dropTarget", replaced.uuid());
    } else if (replaced != null) {
      replaced.confirm();
      rename.put("dropTarget", true);
    }
    return on(record, rename);
  }

  void run() throws InterruptedException {
    PendingDdl pending = checkpointer.saved().pendingDdl();
    if (pending == null) {
      return;
    }
    Doc command = pending.command();
    String name = command.first().name();
    if (has(pending.subject(), pending.uuid())) {
      send(name.equals("renameCollection") ? "admin" : pending.subject().database(), command);
    } else if (!name.equals("drop")
        && !(name.equals("renameCollection")
            && has(Namespace.parse(command.text("to")), pending.uuid()))) {
      throw TargetCatalog.tamperedWith(pending.subject());
    }
    if (name.equals("drop")) {
      letEmptyDatabaseGo(pending.subject().database());
    }
    checkpointer.commit(checkpointer.saved().pending(null), () -> {});
  }

  /**
   * The collection in which the server keeps views outlives them, and would keep the database in
   * being.
   */
  private void letEmptyDatabaseGo(String database) {
    Doc firstTwo = Doc.json("{listCollections: 1, nameOnly: true, cursor: {batchSize: 2}}");
    try (Session session = target.openSession();
        Cursor names = session.open(database, firstTwo)) {
      if (names.next().stream()
              .map(line -> line.text("name"))
              .toList()
              .equals(List.of("system.views"))
          && names.isExhausted()) {
        target.run(database, Commands.durable(Doc.builder().put("drop", "system.views")));
      }
    } catch (ServerError failed) {
      if (failed.isPassing()) {
        throw failed;
      }
    }
  }

  private boolean has(Namespace name, UUID uuid) {
    return catalog.find(name).filter(entry -> entry.uuid().equals(uuid)).isPresent();
  }

  private void send(String database, Doc command) {
    try {
      target.run(database, Commands.durable(command.without()));
    } catch (ServerError failed) {
      if (failed.code() == ServerError.NAMESPACE_EXISTS) {
        throw new Halt(
            "The source renamed "
                + command.first().asString()
                + " to "
                + command.text("to")
                + ", and on the target that name belongs to a collection that this job did not"
                + " write. Drop or rename that collection, then run the same command again.");
      } else if (!INDEX_STAYS_OR_IS_GONE.contains(failed.code()) || !command.has("dropIndexes")) {
        throw failed;
      }
    }
  }
}
