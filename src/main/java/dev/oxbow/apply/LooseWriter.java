package dev.oxbow.apply;

import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Marker;
import dev.oxbow.fold.Write;
import dev.oxbow.ledger.Entries;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Writes what no transaction can hold: capped collections, time series, and everything on a
 * standalone server. The keys are first put on record as dirty, and taken off it with the
 * checkpoint. So after a crash they are read again, and no delta is tried twice.
 */
final class LooseWriter {
  /**
   * What the window's commit still has to put on record.
   *
   * @param dirty the window's own dirty keys unless they are on record already, and the drift
   */
  record Rest(List<Marker.Dirty> dirty, List<Marker.Settled> settled, List<Marker.Dirty> drift) {}

  private final Lane.Tools tools;
  private final Checkpointer checkpointer;
  private final List<Entries> laneEntries;

  LooseWriter(Lane.Tools tools, Checkpointer checkpointer, List<Entries> laneEntries) {
    this.tools = tools;
    this.checkpointer = checkpointer;
    this.laneEntries = laneEntries;
  }

  Rest write(Window window) throws InterruptedException {
    List<Marker.Dirty> intents =
        window
            .folds(true)
            .flatMap(fold ->
                Marker.Dirty.of(
                    fold.getKey().spec().id(),
                    fold.getValue().writes().stream().map(Write::key).toList())
                    .stream())
            .toList();
    if (intents.isEmpty()) {
      List<Marker.Dirty> left = notEvicted(window).toList();
      return new Rest(
          Stream.concat(window.dirty.stream(), left.stream()).toList(), List.of(), left);
    }
    checkpointer.commit(
        checkpointer.saved(),
        () ->
            checkpointer
                .entries()
                .addDirty(Stream.concat(intents.stream(), window.dirty.stream()).toList()));
    // With no transaction to keep short, each lane has one slice.
    List<Window.Share> shares =
        window.split(true, window.slicer(true).lanes(laneEntries.size(), Integer.MAX_VALUE));
    var lanes = new ArrayList<Lane>();
    try (var crew = new Crew()) {
      for (Window.Share share : shares) {
        var lane = new Lane(tools, laneEntries.get(lanes.size()), window, Long.MAX_VALUE);
        lanes.add(lane);
        crew.start(() -> lane.writeLoosely(share));
      }
      crew.await();
    }
    List<Marker.Dirty> drift =
        Stream.concat(lanes.stream().flatMap(lane -> lane.drift.stream()), notEvicted(window))
            .toList();
    return new Rest(
        drift,
        intents.stream().map(group -> new Marker.Settled(group.id(), group.collection())).toList(),
        drift);
  }

  /** While keys are dirty, the inserts that evict a document may still be on their way. */
  private Stream<Marker.Dirty> notEvicted(Window window) {
    return window.evictions.entrySet().stream()
        .flatMap(evicted -> {
          TargetCollection collection = evicted.getKey();
          Set<Key> left = collection.present(checkpointer.entries().session(), evicted.getValue());
          if (!left.isEmpty() && collection.isConsistent()) {
            throw new Halt(
                "The source deleted "
                    + left.iterator().next()
                    + " from the capped collection "
                    + collection.spec().sourceName()
                    + ", and a target before 6.0 cannot. Upgrade the target, or run the same"
                    + " command with --refresh to copy that collection again.");
          }
          return Marker.Dirty.of(collection.spec().id(), left).stream();
        });
  }
}
