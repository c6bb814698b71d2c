package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.bson.Plain;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.Spill;
import dev.oxbow.fold.Assignments;
import dev.oxbow.fold.Diff;
import dev.oxbow.fold.Write;
import dev.oxbow.fold.Write.Kind;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collection;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Sends one collection's folded writes, grouped into few commands. */
final class CollectionWriter {
  /** From this size on, changing a document costs less than fetching and replacing it. */
  private static final int LARGE_BYTES = 4096;

  /** The documents that are fetched to learn that size. */
  private static final int SAMPLE = 2;

  /** To fetch so few takes a command that costs more than their operators' conditions do. */
  private static final int NOT_WORTH_A_FETCH = 5;

  private record Patched(Doc before, Doc after) {}

  /** Is told of documents before they are written. */
  interface Meter {
    void count(int documents, long bytes);
  }

  /** The target did not take some documents as they were sent. That ends the transaction. */
  static final class Clash extends RuntimeException {
    final transient TargetCollection collection;
    final transient List<Doc> documents;
    final @Nullable ServerError error;

    Clash(TargetCollection collection, List<Doc> documents, @Nullable ServerError error) {
      super(error);
      this.collection = collection;
      this.documents = documents;
      this.error = error;
    }
  }

  /**
   * Keys whose documents are absent though a delta says that they exist, or cannot be deleted yet.
   */
  final List<Key> unexpected = new ArrayList<>();

  /** Keys whose documents are not the version that a delta was made from. */
  final List<Key> unfit = new ArrayList<>();

  private final Session session;
  private final ReplyBudget budget;
  private final TargetCollection collection;
  private final List<Write> writes;
  private final Meter meter;

  /** Takes the write commands, if they are not sent at once. */
  private @Nullable Bulk bulk;

  CollectionWriter(
      Session session,
      ReplyBudget budget,
      TargetCollection collection,
      List<Write> writes,
      Meter meter) {
    this.session = session;
    this.budget = budget;
    this.collection = collection;
    this.writes = writes;
    this.meter = meter;
  }

  /**
   * Updates documents in place, so that the target's own change stream shows an update as one.
   *
   * @param shared if given, the writes are done only when it has been flushed
   */
  void writeInPlace(@Nullable Bulk shared) throws InterruptedException {
    bulk = shared;
    delete(keysOf(Set.of(Kind.DELETE, Kind.REWRITE, Kind.RESTORE)));
    var replacements = new Batches<Doc>(Doc::size, this::replace);
    forEachWhole(Set.of(Kind.REPLACE), replacements::add);
    replacements.flush();
    patchInPlace();
    var inserts = new Batches<Doc>(Doc::size, this::insert);
    forEachWhole(Set.of(Kind.INSERT, Kind.REWRITE, Kind.RESTORE), inserts::add);
    inserts.flush();
  }

  /**
   * For a capped collection: a document that the source has not moved keeps its place, and new ones
   * go in the source's order.
   */
  void writeInOrder() throws InterruptedException {
    Set<Key> restored = collection.present(session, keysOf(Set.of(Kind.RESTORE)));
    if (!collection.refusesDeletes()) {
      delete(keysOf(Set.of(Kind.DELETE, Kind.REWRITE)));
    }
    patch(patches(), patched -> replace(versions(patched)));
    var replacements = new Batches<Doc>(Doc::size, this::replace);
    forEachWhole(Set.of(Kind.REPLACE), replacements::add);
    forEachWhole(
        Set.of(Kind.RESTORE),
        document -> {
          if (restored.contains(document.id())) {
            replacements.add(document);
          }
        });
    replacements.flush();
    var inserts = new Batches<Doc>(Doc::size, this::insert);
    forEachWhole(
        Set.of(Kind.INSERT, Kind.REWRITE, Kind.RESTORE),
        document -> {
          if (!restored.contains(document.id())) {
            inserts.add(document);
          }
        });
    inserts.flush();
    if (collection.refusesDeletes()) {
      // They stay dirty until the target has evicted them.
      unexpected.addAll(collection.present(session, keysOf(Set.of(Kind.DELETE))));
    }
  }

  /**
   * Deletes every document that the window touches, then inserts those that outlive it. No order
   * among them can hit a unique index that the end state satisfies, and it does not matter which of
   * them the target had.
   *
   * @param evicted further documents to delete
   */
  void writeAfresh(Collection<Key> evicted, Path scratch) throws InterruptedException {
    delete(
        Stream.concat(
                evicted.stream(),
                keysOf(Set.of(Kind.DELETE, Kind.REPLACE, Kind.REWRITE, Kind.RESTORE)).stream())
            .toList());
    // What holds a new document's key may have come from another shard, so the source is asked.
    List<Key> inserted = keysOf(Set.of(Kind.INSERT));
    Set<Key> taken = collection.present(session, inserted);
    inserted.stream().filter(taken::remove).forEach(unfit::add);
    Set<Key> doubted = Set.copyOf(unfit);
    delete(List.copyOf(taken));
    try (var patched = new Spill(scratch)) {
      patch(
          patches(),
          batch -> {
            versions(batch).forEach(patched::add);
            delete(versions(batch).stream().map(Doc::id).toList());
          });
      var inserts = new Batches<Doc>(Doc::size, this::insert);
      forEachWhole(
          EnumSet.complementOf(EnumSet.of(Kind.PATCH, Kind.DELETE)),
          document -> {
            if (!doubted.contains(document.id())) {
              inserts.add(document);
            }
          });
      patched.forEach(inserts::add);
      inserts.flush();
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }

  private List<Key> keysOf(Set<Kind> kinds) {
    return writes.stream().filter(write -> kinds.contains(write.kind())).map(Write::key).toList();
  }

  private void forEachWhole(Set<Kind> kinds, Consumer<Doc> action) {
    for (Write write : writes) {
      if (kinds.contains(write.kind())) {
        write.result().ifPresentOrElse(action, () -> unfit.add(write.key()));
      }
    }
  }

  private List<Write> patches() {
    return writes.stream()
        .filter(write -> write.kind() == Kind.PATCH && !collection.unfit.contains(write.key()))
        .toList();
  }

  /**
   * Large documents, and a few in a bulk, are changed by operators, where those are exact, and
   * where a transaction can take them back.
   */
  private void patchInPlace() throws InterruptedException {
    List<Write> patches = patches();
    int sample = bulk == null ? SAMPLE : Bulk.MOST_WRITES;
    int sampled = collection.documentBytes == 0 ? Math.min(sample, patches.size()) : 0;
    patch(patches.subList(0, sampled), this::overwrite);
    long documentBytes = collection.documentBytes;
    boolean few = bulk != null && patches.size() <= NOT_WORTH_A_FETCH;
    boolean assigns = few || (documentBytes >= LARGE_BYTES && !collection.isLoose());
    var fetched = new ArrayList<Write>();
    // So that no command changes much more than the meter has been asked about.
    var statements =
        new Batches<Doc>(
            statement -> Math.toIntExact(Math.max(statement.size(), documentBytes / 8)),
            batch -> {
              meter.count(batch.size(), batch.size() * documentBytes);
              store(
                  batch, collection.verbatim(Commands.update(collection.name(), batch), List.of()));
            });
    for (Write write : patches.subList(sampled, patches.size())) {
      Optional<Assignments.Update> update =
          assigns ? Assignments.of(write.key(), write.diffs()) : Optional.empty();
      update.ifPresentOrElse(
          exact -> statements.add(Commands.statement(exact.filter(), exact.operators()).build()),
          () -> fetched.add(write));
    }
    statements.flush();
    patch(fetched, this::overwrite);
  }

  private void overwrite(List<Patched> batch) {
    var together = new ArrayList<Doc>();
    var apart = new ArrayList<Doc>();
    boolean suits = batch.size() >= Overwrites.FEWEST && collection.takesOverwrites();
    var plain = new Plain();
    for (Patched one : batch) {
      boolean joins =
          suits && one.after.size() < LARGE_BYTES && plain.is(one.before) && plain.is(one.after);
      (joins ? together : apart).add(one.after);
    }
    if (!together.isEmpty()) {
      meter(together);
      store(
          together,
          collection.verbatim(
              Commands.update(collection.name(), Overwrites.statements(together)), List.of()));
    }
    if (!apart.isEmpty()) {
      replace(apart);
    }
  }

  private static List<Doc> versions(List<Patched> batch) {
    return batch.stream().map(Patched::after).toList();
  }

  /**
   * Update operators cannot express every diff exactly, so the target's document is fetched and
   * patched here.
   */
  private void patch(List<Write> patches, Consumer<List<Patched>> receiver)
      throws InterruptedException {
    for (List<Write> batch : Batches.split(patches, write -> write.key().size())) {
      Map<Key, Write> awaited = new HashMap<>();
      batch.forEach(write -> awaited.put(write.key(), write));
      Doc find =
          collection
              .command("find")
              .put("filter", Key.anyOf(awaited.keySet()))
              .put("batchSize", Integer.MAX_VALUE)
              .build();
      try (Cursor cursor = session.open(collection.database(), find)) {
        while (!cursor.isExhausted()) {
          patchReply(cursor, awaited, receiver);
        }
      }
      unexpected.addAll(awaited.keySet());
    }
  }

  private void patchReply(Cursor cursor, Map<Key, Write> awaited, Consumer<List<Patched>> receiver)
      throws InterruptedException {
    try (var room = budget.reserve()) {
      List<Doc> fetched = cursor.next();
      room.shrinkTo(cursor.batchBytes());
      if (!fetched.isEmpty()) {
        collection.documentBytes = cursor.batchBytes() / fetched.size();
      }
      var patched = new Batches<Patched>(one -> one.after.size(), receiver);
      for (Doc before : fetched) {
        Write write = awaited.remove(before.id());
        if (write != null) {
          Optional<Doc> after = Diff.apply(before, write.diffs());
          after.ifPresentOrElse(
              version -> patched.add(new Patched(before, version)), () -> unfit.add(write.key()));
        }
      }
      patched.flush();
    }
  }

  private void delete(List<Key> keys) {
    for (List<Key> batch : Batches.split(keys, Key::size)) {
      DocBuilder command = collection.guarded(Commands.delete(collection.name(), Key.anyOf(batch)));
      if (bulk == null) {
        send(command);
      } else {
        bulk.add(collection, command.build(), 0);
      }
    }
  }

  private void insert(List<Doc> documents) {
    meter(documents);
    store(documents, collection.insert(documents));
  }

  private void replace(List<Doc> documents) {
    List<Doc> statements =
        documents.stream()
            .map(document -> Commands.statement(document.id().toDoc(), document).build())
            .toList();
    meter(documents);
    store(
        documents, collection.verbatim(Commands.update(collection.name(), statements), documents));
  }

  private void meter(List<Doc> documents) {
    meter.count(documents.size(), documents.stream().mapToLong(Doc::size).sum());
  }

  private Doc send(DocBuilder write) {
    return session.run(
        collection.database(), collection.isLoose() ? Commands.durable(write) : write.build());
  }

  private void store(List<Doc> documents, DocBuilder command) {
    if (bulk != null) {
      bulk.add(collection, command.build(), documents.size());
      return;
    }
    try {
      if (Commands.count(send(command)) != documents.size()) {
        throw new Clash(collection, documents, null);
      }
    } catch (ServerError failed) {
      boolean aboutOneDocument = failed.details().has("index") && !failed.isWrongCollection();
      throw aboutOneDocument && !failed.isPassing()
          ? new Clash(collection, documents, failed)
          : collection.explain(documents, failed);
    }
  }
}
