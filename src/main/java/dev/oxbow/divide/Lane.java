package dev.oxbow.divide;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.capture.Capture;
import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.LaneSupply;
import dev.oxbow.capture.Portion;
import dev.oxbow.capture.Standing;
import dev.oxbow.capture.Supply;
import dev.oxbow.capture.Throttle;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Epoch;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.ledger.Tasks;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;

/**
 * Applies the changes to one share of the keys, with the capture and the applier of any job. It has
 * its own checkpoint and dirty keys, goes no further than the lead's horizon, and starts again from
 * the ledger whenever its terms change.
 */
public final class Lane extends Worker {
  private static final long QUEUE_BYTES = 24 << 20;
  private static final Duration LOOK_EVERY = Duration.ofMillis(50);
  private static final int LOOKS_PER_HANDOVER = 10;
  private static final Duration STARVED_AFTER = Duration.ofSeconds(15);

  private final Inbox inbox;
  private final WindowSize windowSize = new WindowSize();
  private volatile long horizon;

  public Lane(Post post, Inbox inbox) {
    super(post, Tasks.lane(post.index()));
    this.inbox = inbox;
  }

  @Override
  void start(Shift shift, Crew crew) {
    crew.start(() -> leased(shift, lease -> run(shift, lease)));
  }

  private void run(Shift shift, Lease lease) throws InterruptedException {
    Checkpoint lead;
    while ((lead = shift.ledger().checkpointForLanes().orElse(null)) == null) {
      Thread.sleep(LOOK_EVERY);
    }
    UUID terms = Objects.requireNonNull(Objects.requireNonNull(lead.horizon()).terms());
    try (Epoch epoch = lease.beginEpoch(post.parallelism())) {
      Ledger own = shift.ledger().forTask(Tasks.lane(post.index()));
      List<Entries> entries = epoch.entries();
      // The lead's checkpoint moves only where every lane has been, whether or not that one has
      // saved it.
      Position reached = Position.after(lead.position().lastWhole());
      Checkpoint saved = own.checkpoint().orElse(Checkpoint.at(Position.before(0)));
      if (reached.isAfter(saved.position())) {
        entries.getFirst().transact(() -> entries.getFirst().mark(saved.advancedTo(reached, 0)));
      }
      apply(
          shift,
          lease,
          terms,
          new Applier(
              own,
              lease,
              entries,
              new Applier.Settings(false, false, post.scratch(), BUDGET, windowSize)));
    } catch (RuntimeException failed) {
      // What went wrong under terms that have ended says nothing of the new ones.
      follow(shift, terms);
      throw failed;
    }
  }

  private void apply(Shift shift, Lease lease, UUID terms, Applier applier)
      throws InterruptedException {
    if (!trouble().isEmpty()) {
      shift.requireSameSource();
      applier.requireCollections();
    }
    Feed feed = Feed.of(shift.source(), new Portion.Lane(post.index(), post.lanes()));
    UUID stream = shift.stream();
    var supply =
        new LaneSupply(
            Supply.direct(feed, shift.selection()),
            () -> inbox.next(stream, post.log()),
            () -> horizon);
    // No DDL is followed, as if a survey had seen it all.
    var settings =
        new Capture.Settings(
            shift.selection(),
            DdlPolicy.APPLY_ALL,
            applier.checkpoint().position(),
            Long.MAX_VALUE,
            false,
            false,
            _ -> true,
            Long.MAX_VALUE,
            () -> Duration.ZERO,
            post.scratch().resolve(post.job() + "-dirty-keys-" + post.index()),
            post.log());
    var queue = new StepQueue(QUEUE_BYTES);
    try (var capture =
            new Capture(
                feed, supply, settings, new Throttle(shift.source(), post.limits()), queue);
        var crew = new Crew()) {
      var copying = new HashSet<UUID>();
      for (TargetCollection collection : applier.collections()) {
        if (collection.spec().isDivisible()) {
          boolean copied = collection.stage() == CollectionRecord.Stage.COPIED;
          capture.track(collection.spec(), copied ? Standing.COPIED : Standing.COPYING);
          copying.addAll(copied ? List.of() : List.of(collection.spec().id()));
        }
      }
      applier.restoreDirty(capture::restore);
      // All that was read is of these terms only if they still stand.
      follow(shift, terms);
      inbox.rewind();
      var reports = new Reports(lease, terms, applier);
      crew.start(capture::run);
      crew.start(() -> heed(shift, terms, applier, capture, copying));
      crew.start(() ->
          applier.run(
              queue,
              new Applier.Feedback(capture::drifted, post.log()),
              _ -> {},
              () -> {
                reports.send(horizon);
                inbox.release(applier.checkpoint().position());
                return false;
              }));
      crew.await();
    }
  }

  private void heed(Shift shift, UUID terms, Applier applier, Capture capture, Set<UUID> copying)
      throws InterruptedException {
    for (int look = 0; ; look++, Thread.sleep(LOOK_EVERY)) {
      Set<UUID> open =
          look % LOOKS_PER_HANDOVER == 0 && !copying.isEmpty()
              ? shift.ledger().uncopied()
              : copying;
      // After that read: a copy that ended under other terms has dirty keys that this run has not
      // seen.
      follow(shift, terms);
      for (UUID id : List.copyOf(copying)) {
        if (!open.contains(id)) {
          copying.remove(id);
          capture.copied(id);
        }
      }
      if (!applier.reached().covers(horizon) && inbox.drought().compareTo(STARVED_AFTER) > 0) {
        note("its changes, of which Kafka brings none");
      }
    }
  }

  /** Takes the newest horizon, and ends the run if that is under other terms. */
  private void follow(Shift shift, UUID terms) {
    horizon =
        shift
            .ledger()
            .checkpointForLanes()
            .map(Checkpoint::horizon)
            .filter(given -> terms.equals(given.terms()))
            .orElseThrow(() -> Setback.routine("the lead has changed the terms"))
            .through();
  }
}
