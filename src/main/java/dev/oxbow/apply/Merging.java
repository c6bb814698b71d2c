package dev.oxbow.apply;

import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Batches;
import dev.oxbow.fold.Write;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.ledger.Owners;
import dev.oxbow.mongo.Session;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Keeps the sources of a merged collection from writing over, or deleting, each other's documents.
 */
final class Merging {
  private final Ledger ledger;

  Merging(Ledger ledger) {
    this.ledger = ledger;
  }

  /** Before these keys are written. Halts if one is another's. */
  void claim(TargetCollection collection, List<Key> keys) {
    if (!collection.isMerged()) {
      return;
    }
    var owners = new Owners(ledger, collection.record);
    Set<Key> own = owners.own(keys);
    List<Key> fresh = keys.stream().filter(key -> !own.contains(key)).distinct().toList();
    try (Session session = ledger.target().openSession()) {
      for (List<Key> batch : Batches.split(fresh, Key::size)) {
        // The target may spell a key another way, as 6.0 for 6.
        Set<Key> taken = collection.present(session, batch);
        taken.removeAll(owners.own(taken));
        taken.stream()
            .findAny()
            .or(() -> owners.claim(batch))
            .ifPresent(key -> {
              throw new Halt(
                  "The document "
                      + key
                      + " of "
                      + collection.spec().sourceName()
                      + " has the _id of one that the target's "
                      + collection.spec().namespace()
                      + " has from elsewhere. Neither was overwritten. Give one of them another"
                      + " _id, then run the same command with --refresh.");
            });
      }
    }
  }

  /** Those of these keys that the job may delete. */
  Set<Key> own(TargetCollection collection, Collection<Key> keys) {
    return collection.isMerged()
        ? new Owners(ledger, collection.record).own(keys)
        : Set.copyOf(keys);
  }

  /**
   * Claims what a window stores, and takes out of it the deletes of others' documents. Returns what
   * is to be done after its commit.
   */
  Runnable admit(Window window) {
    var releases = new ArrayList<Runnable>();
    window.folds.forEach((collection, fold) -> {
      if (collection.isMerged()) {
        Map<Boolean, List<Key>> deleted =
            fold.writes().stream()
                .collect(
                    Collectors.partitioningBy(
                        write -> write.kind() == Write.Kind.DELETE,
                        Collectors.mapping(Write::key, Collectors.toList())));
        claim(collection, deleted.getOrDefault(false, List.of()));
        List<Key> deletes = deleted.getOrDefault(true, List.of());
        Set<Key> own = own(collection, deletes);
        deletes.stream().filter(key -> !own.contains(key)).forEach(fold::forget);
        releases.add(() -> new Owners(ledger, collection.record).release(own));
      }
    });
    return () -> releases.forEach(Runnable::run);
  }
}
