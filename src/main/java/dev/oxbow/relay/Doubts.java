package dev.oxbow.relay;

import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Marker;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Ledger;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;

/**
 * A receiver's dirty keys. Only the sender can settle one, so those that the receiver makes by
 * itself are told apart by their ids, and must turn out harmless.
 */
public final class Doubts {
  private static final long VERSION_BITS = 0xF000;
  private static final int FROM_THE_TRAIL = 8;

  private Doubts() {}

  /** The id under which a group of the trail's is stored. */
  static UUID idOnTarget(UUID id) {
    return new UUID(
        (id.getMostSignificantBits() & ~VERSION_BITS) | (FROM_THE_TRAIL << 12),
        id.getLeastSignificantBits());
  }

  /**
   * Before a run: takes the receiver's own groups off the record, and halts at one that is drift.
   */
  public static void resolve(Ledger ledger, Entries entries) throws InterruptedException {
    var own = new ArrayList<Marker.Dirty>();
    ledger.forEachDirty(group -> {
      if (group.id().version() != FROM_THE_TRAIL) {
        own.add(group);
      }
    });
    if (own.isEmpty()) {
      return;
    }
    for (CollectionRecord record : ledger.collections()) {
      UUID id = record.spec().id();
      // Outside a transaction the trail holds only whole documents, which are simply written again.
      Set<Key> drift =
          own.stream()
              .filter(group -> group.collection().equals(id) && record.spec().takesTransactions())
              .flatMap(group -> group.keys().stream())
              .collect(Collectors.toCollection(HashSet::new));
      if (!drift.isEmpty()) {
        ledger.forEachDirty(group -> {
          if (group.id().version() == FROM_THE_TRAIL && group.collection().equals(id)) {
            group.keys().forEach(drift::remove);
          }
        });
      }
      if (!drift.isEmpty()) {
        throw new Halt(
            "The target's document "
                + drift.iterator().next()
                + " of "
                + record.spec().namespace()
                + " is not what the trail's changes were made from, so someone else has written"
                + " there. A receiver has no source to ask. Start over after `oxbow reset`, from a"
                + " whole trail.");
      }
    }
    Checkpoint checkpoint = ledger.checkpoint().orElseThrow();
    entries.transact(() -> {
      entries.mark(checkpoint);
      entries.removeDirty(
          own.stream().map(group -> new Marker.Settled(group.id(), group.collection())).toList());
    });
  }
}
