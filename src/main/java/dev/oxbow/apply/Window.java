package dev.oxbow.apply;

import dev.oxbow.bson.Key;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Step;
import dev.oxbow.fold.Fold;
import dev.oxbow.fold.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;

/** A stretch of the flow with no DDL in it, folded as it is gathered. */
final class Window {
  /** What one transaction writes, by collection. */
  record Share(Map<TargetCollection, List<Write>> writes) {}

  final List<Marker.Dirty> dirty = new ArrayList<>();
  final List<Marker.Settled> settled = new ArrayList<>();
  final List<UUID> copied = new ArrayList<>();
  final Map<UUID, Tally> changesByCollection = new HashMap<>();

  final Map<TargetCollection, Fold> folds = new LinkedHashMap<>();

  /** Deletes that the target has to carry out by its own eviction. */
  final Map<TargetCollection, Set<Key>> evictions = new HashMap<>();

  /** See {@link Marker.Surveyed}. */
  long surveyed;

  private final TargetCatalog collections;
  private Position to;
  private int changes;
  private int sourceChanges;
  private int sourceTransactions;
  private long bytes;
  private boolean insideTransaction;
  private boolean ended;

  Window(TargetCatalog collections, Position from) {
    this.collections = collections;
    this.to = from;
  }

  /**
   * @param alreadyApplied whether a lane of an interrupted window has committed this step
   */
  void add(Step step, boolean alreadyApplied) {
    to = step.position();
    bytes += step.bytes();
    switch (step.event()) {
      case Change change -> {
        if (!alreadyApplied) {
          fold(collections.get(change.collection()), change);
        }
        if (!(change instanceof Change.Refetched)) {
          sourceChanges++;
          changesByCollection.computeIfAbsent(change.collection(), _ -> new Tally()).count(change);
        }
        changes++;
        sourceTransactions += insideTransaction ? 0 : 1;
        insideTransaction = true;
      }
      case Marker.Dirty group -> {
        dirty.add(group);
        Fold fold = folds.get(collections.get(group.collection()));
        if (fold != null) {
          group.keys().forEach(fold::forget);
        }
      }
      case Marker.Settled group -> settled.add(group);
      case Marker.Copied(UUID collection) -> copied.add(collection);
      case Marker.Ended _ -> ended = true;
      case Marker.Passed _ -> {}
      case Marker.Surveyed(long timestamp) -> surveyed = timestamp;
      case Ddl _, Marker.Halted _ ->
          throw new IllegalArgumentException("a barrier lies between windows");
    }
    insideTransaction &= !to.isBetweenTransactions();
  }

  private void fold(TargetCollection collection, Change change) {
    Fold fold = folds.computeIfAbsent(collection, _ -> new Fold());
    if (collection.refusesDeletes()) {
      Set<Key> evicted = evictions.computeIfAbsent(collection, _ -> new HashSet<>());
      evicted.remove(change.key());
      if (change instanceof Change.Delete) {
        evicted.add(change.key());
        return;
      }
    }
    fold.add(change);
  }

  Position to() {
    return to;
  }

  /** Refetched documents included. */
  int changes() {
    return changes;
  }

  int sourceChanges() {
    return sourceChanges;
  }

  int sourceTransactions() {
    return sourceTransactions;
  }

  long bytes() {
    return bytes;
  }

  boolean isEnded() {
    return ended;
  }

  boolean hasNothingToWrite() {
    return changes == 0 && dirty.isEmpty() && settled.isEmpty() && copied.isEmpty();
  }

  Slicer slicer(boolean loose) {
    return new Slicer(folds(loose).toList());
  }

  /** Those that are written outside a transaction, or the others. */
  Stream<Map.Entry<TargetCollection, Fold>> folds(boolean loose) {
    return folds.entrySet().stream().filter(fold -> fold.getKey().isLoose() == loose);
  }

  /** Frees the documents once they are sent. */
  void discardWrites() {
    folds.clear();
  }

  List<Share> split(boolean loose, Lanes lanes) {
    List<Share> shares =
        Stream.generate(() -> new Share(new LinkedHashMap<>())).limit(lanes.slices()).toList();
    folds(loose)
        .forEach(fold -> {
          TargetCollection collection = fold.getKey();
          var routing = lanes.routing(collection.spec());
          for (Write write : fold.getValue().writes()) {
            shares
                .get(routing.applyAsInt(write.key()))
                .writes
                .computeIfAbsent(collection, _ -> new ArrayList<>())
                .add(write);
          }
        });
    return shares;
  }
}
