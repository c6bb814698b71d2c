package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Range;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.ServerError;
import java.util.Collection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;

/**
 * The job's collections on the target. It creates them, and checks that they are still the same
 * ones.
 */
final class TargetCatalog {
  private static final int CREATES_AT_ONCE = 8;

  private final Deployment target;
  private final Catalog catalog;
  private final Vacancy vacancy;
  private final boolean merge;
  private final Map<UUID, TargetCollection> collections = new ConcurrentHashMap<>();

  /** Those that the source has dropped and the target keeps, by their names. */
  final Map<Namespace, CollectionRecord> kept = new HashMap<>();

  TargetCatalog(Ledger ledger, boolean merge) {
    this.target = ledger.target();
    this.catalog = new Catalog(target);
    this.vacancy = new Vacancy(ledger);
    this.merge = merge;
    Map<UUID, List<Range>> ranges = ledger.ranges();
    for (CollectionRecord record : ledger.collections()) {
      UUID id = record.spec().id();
      if (record.stage() == CollectionRecord.Stage.KEPT) {
        kept.put(record.spec().namespace(), record);
      } else {
        collections.put(
            id, new TargetCollection(target, record, ranges.getOrDefault(id, List.of())));
      }
    }
  }

  Optional<TargetCollection> find(UUID id) {
    return Optional.ofNullable(collections.get(id));
  }

  Collection<TargetCollection> all() {
    return collections.values();
  }

  TargetCollection get(UUID id) {
    return Objects.requireNonNull(
        collections.get(id), "an event for a collection that the job does not have");
  }

  TargetCollection add(CollectionRecord record) {
    var collection = new TargetCollection(target, record, List.of());
    collections.put(record.spec().id(), collection);
    return collection;
  }

  void remove(UUID id) {
    get(id).dropped = true;
    collections.remove(id);
  }

  /** Decides whose a new collection will be. Halts if its name is taken. */
  CollectionRecord.Origin originFor(CollectionSpec spec, boolean replacing) {
    if (merge) {
      return CollectionRecord.Origin.MERGED;
    } else if (replacing) {
      return CollectionRecord.Origin.CREATED;
    }
    all().stream()
        .filter(other -> other.spec().namespace().equals(spec.namespace()))
        .findAny()
        .ifPresent(other -> {
          throw new Halt(Vacancy.sharedName(spec, other.spec()));
        });
    return catalog
        .find(spec.namespace())
        .map(existing -> {
          requireVacant(spec, existing);
          return CollectionRecord.Origin.FOUND_EMPTY;
        })
        .orElse(CollectionRecord.Origin.CREATED);
  }

  /**
   * Creates the collections that are on record but not yet on the target. Returns their records,
   * still unsaved.
   */
  List<CollectionRecord> place(Collection<TargetCollection> candidates)
      throws InterruptedException {
    List<TargetCollection> unplaced =
        candidates.stream().filter(collection -> collection.record.targetUuid() == null).toList();
    Set<Namespace> taken = ConcurrentHashMap.newKeySet();
    Crew.forEach(unplaced, CREATES_AT_ONCE, next -> create(next.spec(), taken));
    // One that the source has just made is not worth a look at thousands of others.
    Map<Namespace, Catalog.Entry> listed =
        unplaced.size() == 1 ? Map.of() : listDatabasesOf(unplaced);
    Crew.forEach(
        unplaced,
        CREATES_AT_ONCE,
        next -> next.record = next.record.placedAs(occupy(next.spec(), taken, listed)));
    return unplaced.stream().map(collection -> collection.record).toList();
  }

  /** The command that makes the collection, with no expiry and no index but that of {@code _id}. */
  static Doc creation(CollectionSpec spec, Server server) {
    DocBuilder create =
        Doc.builder()
            .put("create", spec.namespace().collection())
            .addAll(spec.options().without(Expiry.SECONDS).build());
    spec.indexes().stream()
        .filter(index -> CollectionSpec.isIdIndex(index) && !index.isTrue("clustered"))
        .forEach(index -> create.put("idIndex", IndexForm.convert(index, server, _ -> {})));
    return Commands.durable(create);
  }

  private void create(CollectionSpec spec, Set<Namespace> taken) {
    if (target.server().capabilities().leavesOut(spec)) {
      return;
    }
    try {
      target.run(spec.namespace().database(), creation(spec, target.server()));
    } catch (ServerError failed) {
      if (failed.code() != ServerError.NAMESPACE_EXISTS) {
        throw failed;
      }
      taken.add(spec.namespace());
    }
  }

  /** Makes sure that what has this name is free for the job, and returns its UUID. */
  private UUID occupy(
      CollectionSpec spec, Set<Namespace> taken, Map<Namespace, Catalog.Entry> listed) {
    Namespace name = spec.namespace();
    if (target.server().capabilities().leavesOut(spec)) {
      return name.asUuid();
    }
    Catalog.Entry entry =
        Optional.ofNullable(listed.get(name))
            .or(() -> catalog.find(name))
            .orElseThrow(() -> tamperedWith(name));
    // A server also reports success for a collection that was there with the same options.
    if (taken.contains(name) || merge || (!spec.isView() && !catalog.isEmpty(name))) {
      requireVacant(spec, entry);
    } else if (spec.isTimeSeries()) {
      // Newer servers add an index that the source may not have.
      target.run(
          name.database(),
          Commands.durable(Doc.builder().put("dropIndexes", name.collection()).put("index", "*")));
    }
    Mender.buildEarly(target, spec, entry.uuid());
    return entry.uuid();
  }

  private void requireVacant(CollectionSpec spec, Catalog.Entry existing) {
    vacancy
        .obstacleToCopy(spec, existing, merge)
        .ifPresent(obstacle -> {
          throw new Halt(obstacle);
        });
  }

  /** Halts if someone has dropped, renamed or replaced one of the job's collections. */
  void verify() {
    Map<Namespace, Catalog.Entry> present = listDatabasesOf(all());
    for (TargetCollection collection : all()) {
      Namespace name = collection.spec().namespace();
      UUID expected = collection.record.targetUuid();
      Catalog.Entry found = present.get(name);
      if (expected != null
          && (found == null || !expected.equals(found.uuid()))
          && !target.server().capabilities().leavesOut(collection.spec())) {
        throw tamperedWith(name);
      }
    }
  }

  private Map<Namespace, Catalog.Entry> listDatabasesOf(Collection<TargetCollection> some) {
    var present = new HashMap<Namespace, Catalog.Entry>();
    some.stream()
        .map(TargetCollection::database)
        .distinct()
        .flatMap(database -> catalog.collections(database).stream())
        .forEach(entry -> present.put(entry.namespace(), entry));
    return present;
  }

  static Halt tamperedWith(Namespace name) {
    return new Halt(
        "The target's "
            + name
            + " was dropped, renamed or replaced by someone else. "
            + "Rename it back if it still exists, or start over with `oxbow reset`.");
  }
}
