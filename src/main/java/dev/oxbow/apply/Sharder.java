package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.ServerError;
import java.util.ArrayList;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.function.Consumer;

/**
 * Shards collections on a sharded target, and spreads them over its shards before they are loaded.
 */
public final class Sharder {
  private final Deployment target;

  Sharder(Deployment target) {
    this.target = target;
  }

  /** Whether an index starts with the fields of a shard key. */
  public static boolean startsWith(Doc index, Doc shardKey) {
    List<String> fields = index.child("key").names();
    List<String> wanted = shardKey.names();
    return fields.size() >= wanted.size() && fields.subList(0, wanted.size()).equals(wanted);
  }

  /** Passes over those that are sharded already, or are not to be. */
  void shard(Collection<TargetCollection> collections) {
    List<TargetCollection> keyed =
        collections.stream().filter(collection -> !collection.spec().shardKey().isEmpty()).toList();
    if (target.server().isSharded() && !keyed.isEmpty()) {
      Set<Namespace> sharded = new Catalog(target).shardKeys().keySet();
      keyed.stream()
          .filter(collection -> !sharded.contains(collection.storage()))
          .forEach(this::shard);
    }
  }

  private void shard(TargetCollection collection) {
    CollectionSpec spec = collection.spec();
    Doc key = spec.shardKey();
    Doc simple = Doc.json("{locale: 'simple'}");
    // The server would add an index of its own, which clashes with the source's if that has other
    // options.
    spec.secondaryIndexes().stream()
        .filter(index ->
            startsWith(index, key)
                && key.names().stream()
                    .allMatch(field -> key.text(field).equals(index.child("key").text(field))))
        .filter(index ->
            !index.isTrue("sparse")
                && !index.has("partialFilterExpression")
                && (!index.has("collation") || index.child("collation").equals(simple)))
        .min(Comparator.comparingInt(index -> index.child("key").size()))
        .ifPresent(index ->
            target.run(
                collection.database(),
                Commands.durable(
                    collection
                        .command("createIndexes")
                        .putDocs(
                            "indexes", List.of(IndexForm.toBuild(spec, index, target.server()))))));
    if (!target.server().isAtLeast(Release.V6_0)) {
      target.run("admin", Doc.builder().put("enableSharding", collection.database()).build());
    }
    target.run(
        "admin",
        Doc.builder()
            .put("shardCollection", spec.namespace().toString())
            .put("key", key)
            .put("collation", spec.options().has("collation") ? simple : null)
            .build());
  }

  /**
   * Safe to repeat. The balancer does later whatever fails here, so only the speed of the copy
   * depends on it.
   */
  void spread(Namespace name, List<Doc> bounds, Consumer<String> warnings) {
    if (bounds.isEmpty()) {
      return;
    }
    var shards = new ArrayList<>(new Catalog(target).shards());
    // The first chunk stays where the database is.
    target
        .findOne(
            "config",
            Commands.find("databases", Doc.builder().put("_id", name.database()).build()).build())
        .ifPresent(database -> shards.remove(database.text("primary")));
    for (int i = 0; i < Math.min(bounds.size(), shards.size()); i++) {
      try {
        target.run(
            "admin",
            Doc.builder().put("split", name.toString()).put("middle", bounds.get(i)).build());
        target.run(
            "admin",
            Doc.builder()
                .put("moveChunk", name.toString())
                .put("find", bounds.get(i))
                .put("to", shards.get(i))
                .build());
      } catch (ServerError failed) {
        if (failed.isUnreachable()) {
          throw failed;
        }
        warnings.accept(
            name
                + " could not be spread over all shards before its copy, which is slower for it: "
                + failed.getMessage());
      }
    }
  }
}
