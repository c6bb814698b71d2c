package dev.oxbow.twoway;

import dev.oxbow.apply.Checkpointer;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Handover;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Server;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;

/**
 * Keeps two deployments equal while both take writes. It ships whole documents by their present
 * state, so whatever a restart repeats does no harm. Each side's history is its record of versions
 * and of deletes.
 */
public final class Exchange {
  private static final Duration IDLE_LOOK = Duration.ofMillis(100);
  private static final Duration SAVE_EVERY = Duration.ofSeconds(1);

  /**
   * Where an exchange stands.
   *
   * @param source the target has what the source's applications wrote up to here
   * @param target and the other way round
   * @param waiting the keys that either side is still to be given
   */
  public record Standing(
      Position source,
      Position target,
      long waiting,
      long shipped,
      long conflicts,
      Optional<String> hold) {}

  private final Shore source;
  private final Shore target;
  private final SharedCatalog catalog;
  private final Shipper forth;
  private final Shipper back;
  private volatile Standing standing;

  /**
   * @param markers as the target and the source have them
   */
  public Exchange(
      Shore source,
      Shore target,
      List<Checkpoint> markers,
      boolean waitsForDrops,
      Consumer<String> warnings) {
    this.source = source;
    this.target = target;
    catalog = new SharedCatalog(source, target, waitsForDrops);
    forth = new Shipper(source, target, catalog, markers.getFirst(), warnings);
    back = new Shipper(target, source, catalog, markers.getLast(), warnings);
    standing = measure();
  }

  /** What speaks against carrying these collections both ways between these deployments. */
  public static List<String> obstacles(
      Server source, Server target, List<CollectionSpec> collections) {
    if (source.kind() != Server.Kind.REPLICA_SET
        || target.kind() != Server.Kind.REPLICA_SET
        || source.secondary()
        || !source.isAtLeast(Release.V4_2)) {
      return List.of(
          "Writes on both sides need two replica sets of 4.2 or later, each read at its primary,"
              + " since Oxbow knows its own writes by a marker in their transaction. Use a one-way"
              + " job, and a plain cutover.");
    }
    return collections.stream().flatMap(spec -> SharedCatalog.obstacle(spec).stream()).toList();
  }

  /** As it is stored. */
  public Checkpoint checkpoint() {
    return forth.marker;
  }

  public Standing standing() {
    return standing;
  }

  public void run(BooleanSupplier ending) throws InterruptedException {
    for (long savedAt = System.nanoTime(); !ending.getAsBoolean(); ) {
      long shipped = standing.shipped;
      source.pull();
      target.pull();
      catalog.follow();
      standing = measure();
      forth.ship(ending);
      back.ship(ending);
      standing = measure();
      if (System.nanoTime() - savedAt > SAVE_EVERY.toNanos()) {
        save();
        savedAt = System.nanoTime();
      }
      if (standing.shipped == shipped) {
        Thread.sleep(IDLE_LOOK);
      }
    }
    save();
  }

  private Standing measure() {
    return new Standing(
        catalog.shippedThrough(source),
        catalog.shippedThrough(target),
        source.unshipped.count() + target.unshipped.count(),
        forth.marker.applied() + back.marker.applied(),
        forth.conflicts.get() + back.conflicts.get(),
        catalog.waitingOn());
  }

  /** Both positions are kept on the target, in one transaction. */
  private void save() throws InterruptedException {
    Checkpoint next = forth.marker.advancedTo(catalog.restartAt(source), 0);
    Checkpointer.retryingConflicts(() ->
        target.entries.transact(() -> {
          target.entries.mark(next);
          target.entries.save(
              new Handover(Handover.Kind.TWO_WAY, catalog.restartAt(target), false));
        }));
    forth.marker = next;
  }
}
