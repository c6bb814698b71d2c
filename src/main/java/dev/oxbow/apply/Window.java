package dev.oxbow.apply;

import dev.oxbow.flow.Change;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Step;
import dev.oxbow.fold.Fold;
import dev.oxbow.fold.Write;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A stretch of the flow with no DDL in it, folded as it is gathered. */
final class Window {
  /** What one transaction writes, by collection. */
  record Share(Map<TargetCollection, List<Write>> writes) {}

  final List<Marker.Dirty> dirty = new ArrayList<>();
  final List<Marker.Settled> settled = new ArrayList<>();
  final List<UUID> copied = new ArrayList<>();
  final Map<UUID, Integer> changesByCollection = new HashMap<>();

  private final Map<UUID, Fold> folds = new LinkedHashMap<>();
  private Position to;
  private int changes;
  private int sourceChanges;
  private int sourceTransactions;
  private long bytes;
  private boolean insideTransaction;
  private boolean ended;

  Window(Position from) {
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
          folds.computeIfAbsent(change.collection(), _ -> new Fold()).add(change);
        }
        if (!(change instanceof Change.Refetched)) {
          sourceChanges++;
          changesByCollection.merge(change.collection(), 1, Integer::sum);
        }
        changes++;
        sourceTransactions += insideTransaction ? 0 : 1;
        insideTransaction = true;
      }
      case Marker.Dirty group -> {
        dirty.add(group);
        Fold fold = folds.get(group.collection());
        if (fold != null) {
          group.keys().forEach(fold::forget);
        }
      }
      case Marker.Settled group -> settled.add(group);
      case Marker.Copied(UUID collection) -> copied.add(collection);
      case Marker.Ended _ -> ended = true;
      case Marker.Passed _ -> {}
      case Ddl _ -> throw new IllegalArgumentException("DDL is a barrier between windows");
    }
    insideTransaction &= !to.isBetweenTransactions();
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

  /**
   * The writes that may go to different lanes, counting a collection that must stay in one lane as
   * one.
   */
  int independentWrites(TargetCatalog collections) {
    return folds.entrySet().stream()
        .mapToInt(fold ->
            collections.get(fold.getKey()).spec().couplesDocuments()
                ? Math.min(fold.getValue().writes().size(), Lanes.WORTH_A_LANE)
                : fold.getValue().writes().size())
        .sum();
  }

  /** Frees the documents once they are sent. */
  void discardWrites() {
    folds.clear();
  }

  List<Share> split(TargetCatalog collections, int lanes) {
    List<Share> shares =
        Stream.generate(() -> new Share(new LinkedHashMap<>())).limit(lanes).toList();
    folds.forEach((id, fold) -> {
      TargetCollection collection = collections.get(id);
      var routing = Lanes.routing(collection.spec(), lanes);
      for (Write write : fold.writes()) {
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
