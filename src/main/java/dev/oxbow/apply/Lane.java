package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.fold.Write;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Writes a share of one window, and gets past what the target has in the way. */
final class Lane {
  /**
   * What all lanes use.
   *
   * @param scratch a directory for documents that are set aside
   */
  record Tools(
      Deployment target,
      Ledger ledger,
      Lease lease,
      Merging merging,
      ReplyBudget budget,
      Path scratch,
      AtomicBoolean bulkRefused) {}

  /** The transaction was given up because it grew too large. */
  static final class TooLarge extends RuntimeException {
    final int documentsWritten;

    TooLarge(int documentsWritten) {
      this.documentsWritten = documentsWritten;
    }
  }

  /** Keys that it found to be dirty. */
  final List<Marker.Dirty> drift = new ArrayList<>();

  private final Tools tools;
  private final Entries entries;
  private final Window window;
  private final long mostWrittenBytes;

  /** The collections to write afresh, each with the outdated documents that must make way. */
  private final Map<TargetCollection, Set<Key>> afresh = new HashMap<>();

  /**
   * In a divided job: documents that stay away until another lane has given up their unique value.
   */
  private final Map<TargetCollection, Set<Key>> deferred = new HashMap<>();

  private Set<TargetCollection> inBulk = Set.of();
  private long writtenBytes;
  private int writtenDocuments;
  private Duration took = Duration.ZERO;

  Lane(Tools tools, Entries entries, Window window, long mostWrittenBytes) {
    this.tools = tools;
    this.entries = entries;
    this.window = window;
    this.mostWrittenBytes = mostWrittenBytes;
  }

  /** Of its dirty keys, those that only made way for a unique value, and so are no drift. */
  int keysThatMadeWay() {
    return Stream.of(deferred, afresh)
        .flatMap(keys -> keys.values().stream())
        .mapToInt(Set::size)
        .sum();
  }

  long writtenBytes() {
    return writtenBytes;
  }

  Duration took() {
    return took;
  }

  /**
   * @param marker writes this transaction's marker, and whatever else goes with it
   */
  void commit(Window.Share share, Crew.Task marker) throws InterruptedException {
    var unfit = new HashMap<TargetCollection, List<Key>>();
    long started = System.nanoTime();
    inBulk = tools.bulkRefused.get() ? Set.of() : scattered(share);
    while (true) {
      try {
        Checkpointer.retryingConflicts(() ->
            entries.transact(() -> {
              drift.clear();
              writtenBytes = 0;
              writtenDocuments = 0;
              marker.run();
              var bulk = new Bulk(entries.session(), tools.bulkRefused);
              for (var writes : share.writes().entrySet()) {
                TargetCollection collection = writes.getKey();
                unfit.put(
                    collection,
                    write(
                        collection, writes.getValue(), inBulk.contains(collection) ? bulk : null));
              }
              bulk.flush();
              entries.addDirty(drift);
            }));
        share.writes().forEach((collection, writes) -> noteUnfit(collection, writes, unfit));
        took = Duration.ofNanos(System.nanoTime() - started);
        return;
      } catch (CollectionWriter.Clash clash) {
        makeWay(clash);
      } catch (Bulk.Declined _) {
        inBulk = Set.of();
      }
    }
  }

  private static Set<TargetCollection> scattered(Window.Share share) {
    Set<TargetCollection> few =
        share.writes().entrySet().stream()
            .filter(one -> one.getValue().size() <= Bulk.MOST_WRITES && one.getKey().takesBulk())
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    return few.size() >= Bulk.FEWEST_COLLECTIONS ? few : Set.of();
  }

  /**
   * Writes with no transaction, under keys that are on record as dirty meanwhile. A first attempt
   * may have patched some documents, so a second one patches none, and leaves them to be read
   * again.
   */
  void writeLoosely(Window.Share share) throws InterruptedException {
    for (var entry : share.writes().entrySet()) {
      TargetCollection collection = entry.getKey();
      List<Write> writes = entry.getValue();
      while (true) {
        try {
          tools.lease.awaitCertainty();
          noteUnfit(collection, writes, Map.of(collection, write(collection, writes, null)));
          break;
        } catch (CollectionWriter.Clash clash) {
          if (collection.isCapped()) {
            throw clash.error == null
                ? new Setback(
                    "a document of "
                        + collection.spec().namespace()
                        + " was evicted early, and is read again")
                : cannotStore(clash);
          }
          makeWay(clash);
          Set<Key> evicted = Objects.requireNonNull(afresh.get(collection));
          writes.stream()
              .filter(write -> write.kind() == Write.Kind.PATCH)
              .map(Write::key)
              .forEach(evicted::add);
          writes =
              writes.stream()
                  .filter(write -> write.kind() != Write.Kind.PATCH)
                  .map(Write::repeatable)
                  .toList();
        }
      }
    }
  }

  /**
   * Adds a part of a source transaction to the one that is open. There is no second attempt, so it
   * is written afresh.
   */
  void addPart(Window.Share share) throws InterruptedException {
    int known = drift.size();
    var unfit = new HashMap<TargetCollection, List<Key>>();
    try {
      for (var writes : share.writes().entrySet()) {
        afresh.putIfAbsent(writes.getKey(), Set.of());
        unfit.put(writes.getKey(), write(writes.getKey(), writes.getValue(), null));
        noteUnfit(writes.getKey(), writes.getValue(), unfit);
      }
    } catch (CollectionWriter.Clash clash) {
      throw cannotStore(clash);
    }
    entries.addDirty(drift.subList(known, drift.size()));
  }

  /** Returns the keys that no further delta may be tried on. */
  private List<Key> write(TargetCollection collection, List<Write> writes, @Nullable Bulk bulk)
      throws InterruptedException {
    Set<Key> waiting = deferred.getOrDefault(collection, Set.of());
    var writer =
        new CollectionWriter(
            entries.session(),
            tools.budget,
            collection,
            waiting.isEmpty()
                ? writes
                : writes.stream()
                    .map(write -> waiting.contains(write.key()) ? write.asDelete() : write)
                    .toList(),
            this::meter);
    writer.unfit.addAll(waiting);
    if (collection.isShardedByContent()) {
      afresh.putIfAbsent(collection, new HashSet<>());
    }
    Set<Key> evicted = afresh.get(collection);
    if (collection.isCapped()) {
      writer.writeInOrder();
    } else if (evicted == null) {
      writer.writeInPlace(bulk);
    } else {
      writer.writeAfresh(evicted, tools.scratch);
    }
    writer.unfit.addAll(Objects.requireNonNullElse(evicted, Set.of()));
    var dirty = new HashSet<>(writer.unfit);
    dirty.addAll(writer.unexpected);
    drift.addAll(Marker.Dirty.of(collection.spec().id(), dirty));
    return writer.unfit;
  }

  private static void noteUnfit(
      TargetCollection collection, List<Write> writes, Map<TargetCollection, List<Key>> unfit) {
    if (!collection.unfit.isEmpty()) {
      writes.stream()
          .filter(write -> write.kind() != Write.Kind.PATCH)
          .forEach(write -> collection.unfit.remove(write.key()));
    }
    collection.unfit.addAll(unfit.getOrDefault(collection, List.of()));
  }

  private void meter(int documents, long bytes) {
    if (writtenBytes > mostWrittenBytes) {
      throw new TooLarge(writtenDocuments);
    }
    writtenBytes += bytes;
    writtenDocuments += documents;
  }

  /**
   * The first clash may come from folding alone, and writing afresh ends it. After that the holder
   * of the value is outside this window. If its key is dirty, it is an outdated version that would
   * be overwritten anyway.
   */
  private void makeWay(CollectionWriter.Clash clash) {
    TargetCollection collection = clash.collection;
    Set<Key> evicted = afresh.putIfAbsent(collection, new HashSet<>());
    if (evicted == null) {
      return;
    }
    if (clash.error == null || clash.error.code() != ServerError.DUPLICATE_KEY) {
      throw cannotStore(clash);
    }
    Set<Key> holders =
        tools.merging.own(collection, Holders.of(tools.target, collection, clash.documents));
    int evictedBefore = evicted.size();
    Consumer<Marker.Dirty> evictDirtyHolders =
        group -> {
          if (group.collection().equals(collection.spec().id())) {
            group.keys().stream().filter(holders::contains).forEach(evicted::add);
          }
        };
    window.dirty.forEach(evictDirtyHolders);
    tools.ledger.forEachDirty(evictDirtyHolders);
    if (evicted.size() == evictedBefore && !(tools.ledger.isOfTask() && defer(clash, evicted))) {
      throw cannotStore(clash);
    }
  }

  /**
   * Lanes that run apart are at different times, and two could each wait for the other's value. So
   * a document whose value is taken makes way, and its key is dirty. Says whether there was one.
   */
  private boolean defer(CollectionWriter.Clash clash, Set<Key> evicted) {
    TargetCollection collection = clash.collection;
    var leaving = new HashSet<>(evicted);
    Objects.requireNonNull(window.folds.get(collection))
        .writes()
        .forEach(write -> leaving.add(write.key()));
    var blocked =
        new ArrayList<>(Holders.blocked(tools.target, collection, clash.documents, leaving));
    // Its holder may have let go since, or be a document that the source has let share it.
    blocked.add(
        clash.documents.get(Objects.requireNonNull(clash.error).details().get("index").asInt()));
    return deferred
        .computeIfAbsent(collection, _ -> new HashSet<>())
        .addAll(blocked.stream().map(Doc::id).toList());
  }

  private static RuntimeException cannotStore(CollectionWriter.Clash clash) {
    return clash.collection.explain(
        clash.documents,
        Objects.requireNonNull(clash.error, "an insert either stores every document or fails"));
  }
}
