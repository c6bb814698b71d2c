package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.Namespace;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;

/** Lists what a deployment holds right now. */
public final class Catalog {
  /**
   * A collection or a view. A time series and its buckets are one entry, with the buckets' UUID.
   *
   * @param type "collection", "view" or "timeseries"
   * @param uuid made from the name, where the server gives none
   */
  public record Entry(Namespace namespace, String type, UUID uuid, Doc options) {}

  /** A collection's indexes, and whether others are still being built. */
  public record Indexes(List<Doc> committed, boolean building) {}

  /** A collection's size by the server's running count, which is only an estimate. */
  public record Size(long documents, long bytes) {}

  /** The view through which clients see a time series. */
  private static final String BUCKETED = "view of buckets";

  /** For a service that keeps no statistics in MongoDB's form. */
  private static final int ASSUMED_DOCUMENT_BYTES = 1024;

  private final Deployment deployment;

  public Catalog(Deployment deployment) {
    this.deployment = deployment;
  }

  /**
   * Runs a command that insists on a collection's UUID, under whichever name that collection has by
   * now.
   *
   * @return nothing if the collection is gone
   */
  public static <T> Optional<T> underCurrentName(Namespace lastKnown, Function<String, T> attempt) {
    String name = lastKnown.collection();
    while (name != null) {
      try {
        return Optional.of(attempt.apply(name));
      } catch (ServerError failed) {
        if (!failed.isWrongCollection()) {
          throw failed;
        }
        name = failed.actualCollection();
      }
    }
    return Optional.empty();
  }

  public List<String> databases() {
    // Without authorizedDatabases: false, a user with few rights would get a short list and no
    // error.
    Doc command = Doc.json("{listDatabases: 1, nameOnly: true, authorizedDatabases: false}");
    return deployment.run("admin", command).docs("databases").stream()
        .map(database -> database.get("name").asString())
        .toList();
  }

  public List<Entry> collections(String database) {
    return list(database, Doc.EMPTY).stream()
        .filter(entry ->
            !entry.type().equals(BUCKETED)
                && !entry.namespace().collection().startsWith(Dialect.LODGER))
        .toList();
  }

  public Optional<Entry> find(Namespace namespace) {
    // A plain name is the only filter that spares the server a look at every collection.
    Optional<Entry> entry = named(namespace);
    return entry.filter(found -> found.type().equals(BUCKETED)).isPresent()
        ? named(namespace.buckets())
        : entry;
  }

  private Optional<Entry> named(Namespace namespace) {
    return list(namespace.database(), Doc.builder().put("name", namespace.collection()).build())
        .stream()
        .findFirst();
  }

  /** A collection by its UUID, under the name that it had or another in the same database. */
  public Optional<Entry> locate(Namespace lastKnown, UUID uuid) {
    return find(lastKnown)
        .filter(entry -> entry.uuid().equals(uuid))
        .or(() -> find(lastKnown.database(), uuid));
  }

  public Optional<Entry> find(String database, UUID uuid) {
    Doc filter =
        deployment.server().can(Capability.CATALOG_DETAILS)
            ? Doc.builder().put("info.uuid", uuid).build()
            : Doc.EMPTY;
    return list(database, filter).stream().filter(entry -> entry.uuid().equals(uuid)).findFirst();
  }

  private List<Entry> list(String database, Doc filter) {
    Doc command = Doc.builder().put("listCollections", 1).put("filter", filter).build();
    return deployment.list(database, command).stream().map(line -> entry(database, line)).toList();
  }

  private static Entry entry(String database, Doc line) {
    var name = new Namespace(database, line.get("name").asString());
    Field given = line.child("info").find("uuid");
    UUID uuid = given == null ? name.asUuid() : given.asUuid();
    Doc options = line.child("options");
    if (!name.visible().equals(name) && options.has("timeseries")) {
      return new Entry(
          name.visible(),
          "timeseries",
          uuid,
          options.without("validator", "clusteredIndex").build());
    }
    String type = line.get("type").asString();
    return new Entry(
        name,
        !type.equals("timeseries")
            ? type
            : given == null ? BUCKETED : "time series without buckets",
        uuid,
        options.detach());
  }

  /** The key of each sharded collection. */
  public Map<Namespace, Doc> shardKeys() {
    var keys = new HashMap<Namespace, Doc>();
    if (deployment.server().isSharded()) {
      Doc sharded = Doc.json("{dropped: {$ne: true}, unsplittable: {$ne: true}}");
      deployment.forEach(
          "config",
          Commands.find("collections", sharded).build(),
          line -> keys.put(Namespace.parse(line.text("_id")), line.child("key").detach()));
    }
    return keys;
  }

  /** The names of the shards that take new data. */
  public List<String> shards() {
    return !deployment.server().isSharded()
        ? List.of()
        : deployment.run("admin", Doc.json("{listShards: 1}")).docs("shards").stream()
            .filter(shard -> !shard.isTrue("draining"))
            .map(shard -> shard.text("_id"))
            .toList();
  }

  /** None, if there is no such collection. */
  public Indexes indexes(Namespace namespace) {
    var lines = new ArrayList<Doc>();
    Doc command =
        Doc.builder()
            .put("listIndexes", namespace.collection())
            .put("includeBuildUUIDs", true)
            .build();
    try {
      deployment.forEach(namespace.database(), command, lines::add);
    } catch (ServerError failed) {
      if (!failed.isWrongCollection()) {
        throw failed;
      }
    }
    List<Doc> committed =
        lines.stream()
            .filter(line -> !line.has("buildUUID"))
            .map(line ->
                deployment.dialect().asOnSource(namespace.collection(), line.without("ns").build()))
            .toList();
    return new Indexes(committed, committed.size() < lines.size());
  }

  public boolean isEmpty(Namespace namespace) {
    Doc find =
        Doc.builder()
            .put("find", namespace.collection())
            .put("projection", Doc.json("{_id: 1}"))
            .build();
    return deployment.findOne(namespace.database(), find).isEmpty();
  }

  /** Zero, if there is no such collection. */
  public Size size(Namespace namespace) {
    if (!deployment.server().can(Capability.CATALOG_DETAILS)) {
      long documents = estimatedCount(namespace);
      return new Size(documents, documents * ASSUMED_DOCUMENT_BYTES);
    }
    try {
      return deployment.server().capabilities().stock() && !deployment.server().isSharded()
          ? dataSize(namespace, true)
          : sizeByStatistics(namespace);
    } catch (ServerError failed) {
      // Before 4.4, the error for a missing collection has no code of its own.
      if (!failed.isWrongCollection()
          && (failed.isPassing() || find(namespace.visible()).isPresent())) {
        throw failed;
      }
      return new Size(0, 0);
    }
  }

  /**
   * At a twentieth of the cost of the statistics, if it is an estimate.
   *
   * @param estimate whether to take the running figures, and not read every document
   */
  public Size dataSize(Namespace namespace, boolean estimate) {
    Doc reply =
        deployment.run(
            namespace.database(),
            Doc.builder().put("dataSize", namespace.toString()).put("estimate", estimate).build());
    return new Size(reply.number("numObjects"), reply.number("size"));
  }

  private Size sizeByStatistics(Namespace namespace) {
    List<Doc> pipeline =
        List.of(
            Doc.json("{$collStats: {storageStats: {}}}"),
            Doc.json(
                "{$project: {count: {$ifNull: ['$storageStats.count',"
                    + " '$storageStats.timeseries.bucketCount']}, size: '$storageStats.size'}}"));
    List<Doc> shards =
        deployment.list(
            namespace.database(), Commands.aggregate(namespace.collection(), pipeline).build());
    return new Size(
        shards.stream().mapToLong(shard -> shard.number("count")).sum(),
        shards.stream().mapToLong(shard -> shard.number("size")).sum());
  }

  /** From the collection's metadata, so it reads no document. */
  public long estimatedCount(Namespace namespace) {
    return deployment
        .run(namespace.database(), Doc.builder().put("count", namespace.collection()).build())
        .number("n");
  }
}
