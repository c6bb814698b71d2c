package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.Namespace;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Lists what a deployment holds right now. */
public final class Catalog {
  /**
   * One line of {@code listCollections}.
   *
   * @param type "collection", "view" or "timeseries"
   * @param uuid absent for a view
   */
  public record Entry(Namespace namespace, String type, @Nullable UUID uuid, Doc options) {}

  /** A collection's indexes, and whether others are still being built. */
  public record Indexes(List<Doc> committed, boolean building) {}

  /** A collection's size by the server's running count, which is only an estimate. */
  public record Size(long documents, long bytes) {}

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
    return list(database, Doc.EMPTY);
  }

  public Optional<Entry> find(Namespace namespace) {
    Doc filter = Doc.builder().put("name", namespace.collection()).build();
    return list(namespace.database(), filter).stream().findFirst();
  }

  public Optional<Entry> find(String database, UUID uuid) {
    return list(database, Doc.builder().put("info.uuid", uuid).build()).stream().findFirst();
  }

  private List<Entry> list(String database, Doc filter) {
    var entries = new ArrayList<Entry>();
    Doc command = Doc.builder().put("listCollections", 1).put("filter", filter).build();
    deployment.forEach(
        database,
        command,
        line -> {
          Field uuid = line.child("info").find("uuid");
          entries.add(
              new Entry(
                  new Namespace(database, line.get("name").asString()),
                  line.get("type").asString(),
                  uuid == null ? null : uuid.asUuid(),
                  line.child("options").detach()));
        });
    return entries;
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
            .map(line -> line.without("ns").build())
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
    Doc command =
        Doc.builder()
            .put("aggregate", namespace.collection())
            .putDocs(
                "pipeline",
                List.of(
                    Doc.json("{$collStats: {storageStats: {}}}"),
                    Doc.json(
                        "{$project: {count: '$storageStats.count', size: '$storageStats.size'}}")))
            .put("cursor", Doc.EMPTY)
            .build();
    try {
      Doc stats =
          deployment
              .run(namespace.database(), command)
              .child("cursor")
              .docs("firstBatch")
              .getFirst();
      return new Size(stats.get("count").asLong(), stats.get("size").asLong());
    } catch (ServerError failed) {
      if (!failed.isWrongCollection()) {
        throw failed;
      }
      return new Size(0, 0);
    }
  }
}
