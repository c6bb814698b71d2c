package dev.oxbow.twoway;

import dev.oxbow.apply.Mender;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Conflicts;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Lookup;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.BooleanSupplier;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes one side's documents to the other, where the last writer wins.
 *
 * <p>It reads the receiver's history after its transaction has begun. So every write there is
 * either known when the winner is chosen, or clashes with the transaction and makes it start again.
 */
final class Shipper {
  private static final int MOST_UNEXPLAINED = 5;

  private final Shore from;
  private final Shore to;
  private final SharedCatalog catalog;
  private final Consumer<String> warnings;
  private final Lookup sent = new Lookup();
  private final Lookup present = new Lookup();
  private final Map<Namespace, Optional<Route>> routes = new HashMap<>();
  private int atOnce = Batches.MAX_ITEMS;
  private int unexplained;
  private long matchesSeen;

  /**
   * The receiver's marker. It has to change in every transaction, or the history would not show it.
   */
  volatile Checkpoint marker;

  final AtomicLong conflicts = new AtomicLong();

  private record Route(CollectionSpec spec, Mender mender) {}

  /** What one attempt came to. */
  private static final class Attempt {
    final List<Key> settled = new ArrayList<>();
    final List<Change> changes = new ArrayList<>();
    final List<Conflicts.Conflict> lost = new ArrayList<>();

    /** Documents that the receiver takes for one of the keys, as 6.0 for 6. */
    final Set<Key> lookalikes = new HashSet<>();

    Map<Key, Doc> documents = Map.of();
    @Nullable Key last;
  }

  Shipper(
      Shore from, Shore to, SharedCatalog catalog, Checkpoint marker, Consumer<String> warnings) {
    this.from = from;
    this.to = to;
    this.catalog = catalog;
    this.marker = marker;
    this.warnings = warnings;
  }

  /** Goes once through the keys that wait. */
  void ship(BooleanSupplier ending) throws InterruptedException {
    if (matchesSeen != catalog.matches) {
      matchesSeen = catalog.matches;
      routes.clear();
    }
    for (Namespace name : from.unshipped.names()) {
      Key last = null;
      while (!ending.getAsBoolean() && !catalog.isWaiting(name) && !from.grown.containsKey(name)) {
        List<Key> page = from.unshipped.after(name, last, atOnce);
        List<Key> keys = page.stream().filter(key -> wins(name, key)).toList();
        if (page.isEmpty()) {
          break;
        }
        last = keys.isEmpty() ? page.getLast() : ship(name, keys).orElse(last);
      }
    }
  }

  private boolean wins(Namespace name, Key key) {
    return from.beats(from.unshipped.writtenAt(name, key), to.unshipped.writtenAt(name, key));
  }

  /** Returns the last key that it has dealt with; none if they are to be tried again. */
  private Optional<Key> ship(Namespace name, List<Key> keys) throws InterruptedException {
    Route route = routes.computeIfAbsent(name, this::routeOf).orElse(null);
    if (route == null) {
      return strand(name, keys);
    }
    var group = new ArrayList<>(keys);
    for (boolean together = false; ; together = true) {
      var attempt = new Attempt();
      try {
        commit(name, route, group, together, attempt);
        atOnce = Math.min(Batches.MAX_ITEMS, atOnce * 2);
        unexplained = 0;
        return Optional.ofNullable(together ? keys.getLast() : attempt.last);
      } catch (Mender.Taken _) {
        if (keys.size() > 1) {
          atOnce = keys.size() / 2;
          return Optional.empty();
        } else if (!makeWay(name, route, group, attempt)) {
          return Optional.of(keys.getLast());
        }
      } catch (ServerError failed) {
        if (failed.isWrongCollection()) {
          routes.remove(name);
        } else if (!failed.isConflict()) {
          throw failed;
        }
        atOnce = Math.max(1, keys.size() / 2);
        to.pull();
        return keys.size() == 1 ? Optional.of(keys.getLast()) : Optional.empty();
      }
    }
  }

  private Optional<Route> routeOf(Namespace name) {
    return from.survey
        .find(from.local(name))
        .flatMap(spec ->
            new Catalog(to.deployment())
                .find(spec.namespace())
                .map(entry -> new Route(spec, new Mender(to.deployment(), spec, entry.uuid()))));
  }

  /**
   * A side lacks the collection. Unless its history says why, the job never had that collection.
   */
  private Optional<Key> strand(Namespace name, List<Key> keys) throws InterruptedException {
    routes.remove(name);
    from.pull();
    to.pull();
    if (!catalog.isWaiting(name) && !from.grown.containsKey(name) && routeOf(name).isEmpty()) {
      warnings.accept(
          from.local(name)
              + " is only on the "
              + from.deployment().side()
              + ", so its writes are not carried.");
      from.unshipped.drop(name);
    }
    return Optional.of(keys.getLast());
  }

  /**
   * @param afresh whether to delete and insert, which no order among the documents can make fail
   */
  private void commit(Namespace name, Route route, List<Key> keys, boolean afresh, Attempt attempt)
      throws InterruptedException {
    Lookup.Found wanted;
    try (Session session = from.deployment().openSession()) {
      Doc committed = from.deployment().server().majorityAfter(from.pulled().timestamp());
      wanted =
          sent.read(
              session,
              route.spec.sourceName().database(),
              keys,
              some ->
                  Commands.find(route.spec.sourceName().collection(), Key.anyOf(some))
                      .put("readConcern", committed));
    }
    // A read by name shows nothing of a collection that has just been dropped or renamed.
    if (wanted.documents().size() < wanted.asked().size() && !stillHas(route)) {
      routes.remove(name);
      attempt.last = keys.getLast();
      return;
    }
    attempt.documents = wanted.documents();
    Checkpoint next = marker.advancedTo(marker.position(), wanted.asked().size());
    Session session = to.entries.session();
    to.entries.transact(() -> {
      to.entries.mark(next);
      to.pull();
      Lookup.Found held =
          present.read(
              session,
              route.spec.namespace().database(),
              wanted.asked(),
              some -> Commands.find(route.spec.namespace().collection(), Key.anyOf(some)));
      attempt.last = held.asked().getLast();
      if (!catalog.isWaiting(name)) {
        held.asked().stream()
            .filter(key -> wins(name, key))
            .forEach(key -> plan(name, route, key, held.documents().get(key), afresh, attempt));
        attempt.lookalikes.addAll(held.documents().keySet());
        held.asked().forEach(attempt.lookalikes::remove);
        // Its delete would take the lookalike too.
        if (!attempt.lookalikes.isEmpty()
            && attempt.changes.stream().anyMatch(Change.Delete.class::isInstance)) {
          throw new Mender.Taken();
        }
        route.mender.write(session, attempt.changes);
        to.conflicts.add(session, attempt.lost);
      }
    });
    marker = next;
    conflicts.addAndGet(attempt.lost.size());
    attempt.settled.forEach(key -> from.unshipped.remove(name, key));
    attempt.changes.forEach(change -> to.unshipped.remove(name, change.key()));
  }

  private boolean stillHas(Route route) {
    return new Catalog(from.deployment())
        .find(route.spec.sourceName())
        .filter(entry -> entry.uuid().equals(route.spec.sourceUuid()))
        .isPresent();
  }

  private void plan(
      Namespace name, Route route, Key key, @Nullable Doc held, boolean afresh, Attempt attempt) {
    Doc wanted = attempt.documents.get(key);
    attempt.settled.add(key);
    if (Objects.equals(wanted, held)) {
      return;
    }
    UUID id = route.spec.id();
    attempt.changes.add(
        wanted == null
            ? new Change.Delete(id, key)
            : held == null
                ? new Change.Insert(id, key, wanted)
                : afresh
                    ? new Change.Refetched(id, key, wanted)
                    : new Change.Replace(id, key, wanted));
    long overwritten = to.unshipped.writtenAt(name, key);
    if (overwritten != 0) {
      attempt.lost.add(
          new Conflicts.Conflict(
              route.spec.namespace(),
              key,
              held,
              Instant.ofEpochMilli(overwritten),
              Instant.ofEpochMilli(from.unshipped.writtenAt(name, key))));
    }
  }

  /**
   * The rule for a unique value that each side gave to another document: the side that wrote last
   * keeps both documents as it has them. Says whether that is the sender, whose group then takes in
   * the holders.
   */
  private boolean makeWay(Namespace name, Route route, List<Key> group, Attempt attempt) {
    var holders = new HashSet<>(route.mender.holders(List.copyOf(attempt.documents.values())));
    holders.addAll(attempt.lookalikes);
    group.forEach(holders::remove);
    // A holder may have just let go of the value, so only finding none time after time counts.
    unexplained = holders.isEmpty() ? unexplained + 1 : 0;
    if (unexplained == MOST_UNEXPLAINED) {
      throw new Halt(
          "The "
              + to.deployment().side()
              + " refuses the document "
              + group.getFirst()
              + " of "
              + route.spec.namespace()
              + " for a unique index that the other side lacks. Make their indexes equal, then run"
              + " the same command again.");
    }

    long own =
        group.stream().mapToLong(key -> from.unshipped.writtenAt(name, key)).max().orElseThrow();
    long theirs =
        holders.stream()
            .filter(key -> !wins(name, key))
            .mapToLong(key -> to.unshipped.writtenAt(name, key))
            .max()
            .orElse(0);
    boolean won = from.beats(own, theirs);
    if (won) {
      holders.forEach(key -> from.unshipped.add(name, key, own, Long.MAX_VALUE));
      group.addAll(holders);
    } else {
      group.forEach(key -> to.unshipped.add(name, key, theirs, Long.MAX_VALUE));
    }
    return won;
  }
}
