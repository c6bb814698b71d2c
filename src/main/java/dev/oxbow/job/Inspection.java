package dev.oxbow.job;

import dev.oxbow.bson.Doc;
import dev.oxbow.capture.Feed;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Topology;
import dev.oxbow.select.Selection;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * What a deployment is and holds, for someone who is about to choose from it. A fact that its user
 * may not see is null.
 *
 * @param address without its password
 */
public record Inspection(
    String address,
    String version,
    @Nullable String engine,
    String topology,
    long bytes,
    @Nullable Long oplogWindowSeconds,
    List<Database> databases) {
  /** Each costs a command, and the tree must open at once. */
  private static final int MOST_MEASURED = 200;

  private static final Selection ALL = Selection.of(List.of(), List.of(), List.of());

  /** One that can be moved. */
  public record Database(String name, long bytes, List<Member> collections) {}

  /** A collection, a time series or a view. */
  public record Member(String name, String type, @Nullable Long documents, @Nullable Long bytes) {}

  public static Inspection of(Endpoint endpoint) throws IOException, InterruptedException {
    try (Deployment deployment = Patience.connect(endpoint)) {
      return Patience.check(() -> of(deployment));
    }
  }

  private static Inspection of(Deployment deployment) {
    var _ = Topology.identify(deployment);
    var catalog = new Catalog(deployment);
    var databases = new ArrayList<Database>();
    int measured = 0;
    for (String database : catalog.databases().stream().filter(ALL::reaches).sorted().toList()) {
      var members = new ArrayList<Member>();
      for (Catalog.Entry entry :
          catalog.collections(database).stream()
              .filter(one -> ALL.contains(one.namespace()))
              .sorted(Comparator.comparing(one -> one.namespace().collection()))
              .toList()) {
        Optional<Catalog.Size> size =
            entry.type().equals("view") || measured++ >= MOST_MEASURED
                ? Optional.empty()
                : Optional.of(catalog.size(entry.namespace()));
        members.add(
            new Member(
                entry.namespace().collection(),
                entry.type(),
                size.map(Catalog.Size::documents).orElse(null),
                size.map(Catalog.Size::bytes).orElse(null)));
      }
      databases.add(
          new Database(
              database,
              deployment.run(database, Doc.json("{dbStats: 1}")).number("dataSize"),
              members));
    }
    Feed feed = Feed.best(deployment);
    int members = deployment.hello().strings("hosts").size();
    String topology =
        switch (deployment.server().kind()) {
          case STANDALONE -> "standalone server";
          case REPLICA_SET -> "replica set of " + members;
          case SHARDED ->
              "sharded cluster"
                  + Topology.ifAllowed(deployment, "{listShards: 1}")
                      .map(reply -> " of " + reply.docs("shards").size())
                      .orElse("");
        };
    return new Inspection(
        deployment.endpoint().toString(),
        deployment.run("admin", Doc.json("{buildInfo: 1}")).text("version"),
        Topology.ifAllowed(deployment, "{serverStatus: 1}")
            .map(status -> status.child("storageEngine").text("name"))
            .filter(name -> !name.isEmpty())
            .orElse(null),
        topology,
        databases.stream().mapToLong(Database::bytes).sum(),
        feed.oldest()
            .map(oldest -> Duration.between(Position.timeOf(oldest), feed.now()).toSeconds())
            .orElse(null),
        databases);
  }
}
