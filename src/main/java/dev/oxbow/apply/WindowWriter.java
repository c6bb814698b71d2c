package dev.oxbow.apply;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.mongo.ServerError;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

/**
 * Commits windows: in one transaction with the checkpoint, or, when there is enough to share, in
 * parallel lanes.
 */
final class WindowWriter {
  /** A transaction that fails after this long has probably met the server's limit on its life. */
  private static final Duration SUSPICIOUSLY_LONG = Duration.ofSeconds(45);

  /** There each lane commits in two phases. */
  private static final int WORTH_A_SHARDED_LANE = 1000;

  /** Gathers the next part of a source transaction, and nothing beyond its end. */
  interface Parts {
    Window after(Position position) throws InterruptedException;
  }

  /**
   * What a commit put on record.
   *
   * @param madeWay how many of the dirty keys only made way for a unique value
   */
  record Outcome(List<Window> windows, List<Marker.Dirty> drift, int madeWay) {}

  private final Lane.Tools tools;
  private final TargetCatalog collections;
  private final Checkpointer checkpointer;
  private final List<Entries> laneEntries;
  private final WindowSize size;
  private final boolean strict;
  private final LooseWriter looseWriter;

  WindowWriter(
      Lane.Tools tools,
      TargetCatalog collections,
      Checkpointer checkpointer,
      List<Entries> laneEntries,
      WindowSize size,
      boolean strict) {
    this.tools = tools;
    this.collections = collections;
    this.checkpointer = checkpointer;
    this.laneEntries = laneEntries;
    this.size = size;
    this.strict = strict;
    this.looseWriter = new LooseWriter(tools, checkpointer, laneEntries);
  }

  Outcome commit(Window window, Parts parts) throws InterruptedException {
    boolean indivisible = strict ? window.sourceTransactions() <= 1 : window.changes() <= 1;
    long started = System.nanoTime();
    try {
      Runnable releaseClaims = tools.merging().admit(window);
      LooseWriter.Rest rest = looseWriter.write(window);
      if (strict && !window.to().isBetweenTransactions() && window.changes() > 0) {
        return commitInParts(window, rest, parts);
      }
      boolean mayFanOut =
          !strict && checkpointer.saved().plan() == null && window.sourceTransactions() > 1;
      Lanes split =
          mayFanOut ? window.slicer(false).lanes(mostLanes(window), sliceWork()) : Lanes.ONE;
      List<Lane> lanes =
          commitWhole(
              window, rest, split, indivisible ? Long.MAX_VALUE : WindowSize.MOST_WRITTEN_BYTES);
      releaseClaims.run();
      size.committed(window, Duration.ofNanos(System.nanoTime() - started), lanes);
      return new Outcome(
          List.of(window),
          Stream.concat(rest.drift().stream(), lanes.stream().flatMap(lane -> lane.drift.stream()))
              .toList(),
          lanes.stream().mapToInt(Lane::keysThatMadeWay).sum());

    } catch (Lane.TooLarge large) {
      size.tooLarge(Math.min(large.documentsWritten, window.changes()) / 2);
      throw Setback.routine("the documents are large, so windows are made smaller");
    } catch (ServerError failed) {
      boolean expired =
          failed.code() == ServerError.NO_SUCH_TRANSACTION
              && System.nanoTime() - started > SUSPICIOUSLY_LONG.toNanos();
      if (failed.isOversized() || expired) {
        if (strict && indivisible && window.changes() > 1) {
          throw new Halt(
              "The source's transaction at "
                  + Position.describe(window.to().timestamp())
                  + " is too large for one transaction on the target: "
                  + failed.getMessage()
                  + ". Run the same command without --strict to apply it in parts.");
        }
        size.tooLarge(window.changes() / 4);
      }
      throw failed;
    }
  }

  private List<Lane> commitWhole(
      Window window, LooseWriter.Rest rest, Lanes split, long mostWrittenBytes)
      throws InterruptedException {
    Checkpoint from = checkpointer.saved();
    Checkpoint next = from.advancedTo(window.to(), window.sourceChanges());
    Entries entries = checkpointer.entries();
    int count = split.count();
    List<Window.Share> shares = window.split(false, split);
    if (count == 1) {
      var only = new Lane(tools, entries, window, mostWrittenBytes);
      only.commit(
          shares.getFirst(),
          () -> {
            entries.mark(next);
            entries.addDirty(rest.dirty());
            entries.removeDirty(rest.settled());
            recordProgress(window);
          });
      checkpointer.committed(next);
      return List.of(only);
    }

    // Dirty keys go with the plan: a rerun skips the finished lanes, and would not find them again.
    var plan = new Checkpoint.Plan(UUID.randomUUID(), window.to(), count, split.bounds());
    checkpointer.commit(from.planning(plan), () -> entries.addDirty(rest.dirty()));
    var lanes = new ArrayList<Lane>();
    try (var crew = new Crew()) {
      for (int i = 0; i < count; i++) {
        int index = i;
        Entries own = laneEntries.get(index);
        List<Window.Share> slices = split.slicesOf(index).stream().map(shares::get).toList();
        List<Lane> writers =
            slices.stream().map(_ -> new Lane(tools, own, window, mostWrittenBytes)).toList();
        lanes.addAll(writers);
        crew.start(() -> {
          for (int slice = 0; slice < slices.size(); slice++) {
            int done = slice + 1;
            writers.get(slice).commit(slices.get(slice), () -> own.markDone(plan, index, done));
          }
        });
      }
      crew.await();
    }
    checkpointer.commit(
        next,
        () -> {
          entries.removeDirty(rest.settled());
          recordProgress(window);
        });
    return List.copyOf(lanes);
  }

  /** Lanes that passed over a sharded collection together could all be on one shard. */
  private int sliceWork() {
    return tools.target().server().isSharded() ? Integer.MAX_VALUE : size.sliceWork;
  }

  private int mostLanes(Window window) {
    return tools.target().server().isSharded()
        ? Math.clamp(window.changes() / WORTH_A_SHARDED_LANE, 1, laneEntries.size())
        : laneEntries.size();
  }

  /** A source transaction too large for memory still becomes one transaction on the target. */
  private Outcome commitInParts(Window first, LooseWriter.Rest rest, Parts parts)
      throws InterruptedException {
    Entries entries = checkpointer.entries();
    var lane = new Lane(tools, entries, first, Long.MAX_VALUE);
    var done = new ArrayList<Window>();
    entries.transact(() -> {
      entries.mark(checkpointer.saved());
      entries.addDirty(rest.dirty());
      entries.removeDirty(rest.settled());
      Window part = first;
      while (true) {
        lane.addPart(part.split(false, Lanes.ONE).getFirst());
        recordProgress(part);
        part.discardWrites();
        done.add(part);
        if (part.to().isBetweenTransactions() || part.hasNothingToWrite()) {
          break;
        }
        part = parts.after(part.to());
        entries.addDirty(part.dirty);
        var _ = tools.merging().admit(part);
      }
      entries.mark(after(done));
    });
    checkpointer.committed(after(done));
    return new Outcome(done, Stream.concat(rest.drift().stream(), lane.drift.stream()).toList(), 0);
  }

  private Checkpoint after(List<Window> windows) {
    return checkpointer
        .saved()
        .advancedTo(windows.getLast().to(), windows.stream().mapToInt(Window::sourceChanges).sum());
  }

  private void recordProgress(Window window) {
    checkpointer.entries().removeDirty(window.settled);
    checkpointer
        .entries()
        .save(
            window.copied.stream()
                .map(id -> collections.get(id).record.at(CollectionRecord.Stage.COPIED))
                .toList());
  }
}
