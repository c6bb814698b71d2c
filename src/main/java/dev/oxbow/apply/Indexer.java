package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Crew;
import dev.oxbow.mongo.Capability;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Topology;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.locks.Lock;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * Builds a consistent collection's indexes while its changes keep coming. So a build that takes
 * hours does not hold up the stream.
 */
public final class Indexer {
  /** As many as a server runs at once by default. */
  private static final int BUILDS_AT_ONCE = 3;

  private static final long WORTH_SHARING = 20_000;

  private final Deployment target;
  private final Semaphore slots = new Semaphore(BUILDS_AT_ONCE, true);
  private final BlockingQueue<TargetCollection> queue = new LinkedBlockingQueue<>();
  private final Set<TargetCollection> queuedOrBuilding = ConcurrentHashMap.newKeySet();

  private volatile boolean skewed;

  public Indexer(Deployment target) {
    this.target = target;
  }

  /**
   * Lanes that run apart can show a unique value twice for a moment, so such a build is tried
   * again.
   */
  void expectSkew() {
    skewed = true;
  }

  public void start(Crew crew, Consumer<String> warnings) {
    for (int i = 0; i < BUILDS_AT_ONCE; i++) {
      crew.start(() -> {
        while (!Thread.currentThread().isInterrupted()) {
          TargetCollection collection = queue.take();
          buildLocked(collection, warnings);
          queuedOrBuilding.remove(collection);
          review(collection);
        }
      });
    }
  }

  /** To be called whenever a collection may have become consistent, or its indexes have changed. */
  void review(TargetCollection collection) {
    if (!collection.dropped
        && collection.isConsistent()
        && !collection.isIndexed()
        && queuedOrBuilding.add(collection)) {
      queue.add(collection);
    }
  }

  private void buildLocked(TargetCollection collection, Consumer<String> warnings)
      throws InterruptedException {
    Lock specStays = collection.ddlLock.readLock();
    specStays.lockInterruptibly();
    try {
      if (!collection.dropped) {
        build(collection, warnings);
      }
    } catch (ServerError failed) {
      if (!collection.dropped) {
        throw explain(collection, failed);
      }
    } finally {
      specStays.unlock();
    }
  }

  private void build(TargetCollection collection, Consumer<String> warnings)
      throws InterruptedException {
    CollectionSpec whole = collection.spec();
    CollectionSpec spec = target.server().capabilities().fit(whole);
    if (spec.options().has(Expiry.SECONDS)) {
      // It is running if the collection was adopted, or an earlier run released it.
      modify(collection, Doc.builder().put(Expiry.SECONDS, "off").build());
    }
    List<Doc> present = new Catalog(target).indexes(collection.storage()).committed();
    var wanted = new ArrayList<Doc>();
    for (Doc given : spec.secondaryIndexes()) {
      Doc index = IndexForm.toBuild(spec, given, target.server());
      Optional<Doc> existing =
          present.stream()
              .filter(one -> CollectionSpec.indexName(one).equals(CollectionSpec.indexName(index)))
              .findAny();
      if (prepare(collection, index, existing, warnings)) {
        wanted.add(index);
      }
    }
    // The server passes over the indexes that it has, joins a build in progress, and refuses a
    // different one.
    if (!wanted.isEmpty()) {
      create(collection, wanted);
      if (!target.server().capabilities().stock()) {
        warnOfIgnored(collection, wanted, warnings);
      }
    }
    collection.builtIndexes = whole.indexes();
  }

  /**
   * Deals with what the target has under an index's name, and says whether the index is to be built
   * now.
   */
  private boolean prepare(
      TargetCollection collection, Doc index, Optional<Doc> existing, Consumer<String> warnings) {
    String name = CollectionSpec.indexName(index);
    Server server = target.server();
    if (Expiry.isDeferred(index, server)) {
      existing.ifPresent(_ ->
          target.run(
              collection.database(),
              Commands.durable(collection.command("dropIndexes").put("index", name))));
      return false;
    }
    if (index.isTrue("unique")
        && !server.can(Capability.LATE_UNIQUE_INDEXES)
        && (existing.isPresent() || !new Catalog(target).isEmpty(collection.storage()))) {
      if (existing.isEmpty()) {
        warnings.accept(
            "The UNIQUE index "
                + name
                + " of "
                + collection.spec().namespace()
                + " is missing, as the target builds one only on an empty collection. Drop that"
                + " collection on the target, and run the same command with --refresh.");
      }
      return false;
    }
    existing.ifPresent(found -> align(collection, found, index));
    return true;
  }

  /** Some services report success for an index that they do not build. */
  private void warnOfIgnored(
      TargetCollection collection, List<Doc> wanted, Consumer<String> warnings) {
    Catalog.Indexes built = new Catalog(target).indexes(collection.storage());
    Set<String> names =
        built.committed().stream().map(CollectionSpec::indexName).collect(Collectors.toSet());
    wanted.stream()
        .map(CollectionSpec::indexName)
        .filter(name -> !names.contains(name) && !built.building())
        .forEach(name ->
            warnings.accept(
                "The target took the index "
                    + name
                    + " of "
                    + collection.spec().namespace()
                    + " and does not list it. Build it by the target's own means."));
  }

  /**
   * A server runs each build on one core. So slots that no other collection wants are used to build
   * a large collection's indexes side by side, at the price of a scan for each.
   */
  private void create(TargetCollection collection, List<Doc> indexes) throws InterruptedException {
    boolean large =
        indexes.size() > 1
            && target.server().capabilities().stock()
            && new Catalog(target).estimatedCount(collection.storage()) >= WORTH_SHARING
            && !hasOneCore();
    slots.acquire();
    int builds = 1;
    while (large && builds < indexes.size() && queue.isEmpty() && slots.tryAcquire()) {
      builds++;
    }
    try (var crew = new Crew()) {
      for (int build = 0; build < builds; build++) {
        List<Doc> share =
            indexes.subList(build * indexes.size() / builds, (build + 1) * indexes.size() / builds);
        Doc command =
            Commands.durable(collection.command("createIndexes").putDocs("indexes", share));
        crew.start(() -> target.run(collection.database(), command));
      }
      crew.await();
    } finally {
      slots.release(builds);
    }
  }

  /** A router would tell of its own machine. */
  private boolean hasOneCore() {
    return !target.server().isSharded()
        && Topology.ifAllowed(target, "{hostInfo: 1}")
            .map(host -> host.child("system"))
            .filter(system ->
                system.number("numCores") == 1 || system.number("numCoresAvailableToProcess") == 1)
            .isPresent();
  }

  /**
   * An adopted index, or one whose expiry was released, can differ in the settings that need no new
   * build.
   */
  private void align(TargetCollection collection, Doc existing, Doc wanted) {
    DocBuilder change = Doc.builder();
    Field expiry = existing.find(Expiry.SECONDS);
    if (wanted.has(Expiry.SECONDS)
        && (expiry == null || expiry.asLong() != wanted.number(Expiry.SECONDS))) {
      change.add(wanted.get(Expiry.SECONDS));
    }
    if (wanted.isTrue("hidden") != existing.isTrue("hidden")) {
      change.put("hidden", wanted.isTrue("hidden"));
    }
    Doc settings = change.build();
    if (!settings.isEmpty()) {
      modify(
          collection,
          Doc.builder().begin("index").addAll(settings).add(wanted.get("name")).build());
    }
  }

  private void modify(TargetCollection collection, Doc arguments) {
    DocBuilder command =
        Doc.builder().put("collMod", collection.spec().namespace().collection()).addAll(arguments);
    target.run(collection.database(), Commands.durable(collection.guarded(command)));
  }

  private RuntimeException explain(TargetCollection collection, ServerError failed) {
    if (failed.isPassing()
        || failed.isWrongCollection()
        || failed.code() == ServerError.UNAUTHORIZED) {
      return failed;
    }
    String cause =
        "the indexes of "
            + collection.spec().namespace()
            + " could not be built: "
            + failed.getMessage();
    return collection.isConsistent() && !(skewed && failed.code() == ServerError.DUPLICATE_KEY)
        ? new Halt(
            "The documents are in place, but "
                + cause
                + ". Put that right on the target, then run the same command again.")
        : new Setback(cause);
  }
}
