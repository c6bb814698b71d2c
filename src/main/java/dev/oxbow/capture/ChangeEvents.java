package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Server;
import java.util.Set;

/** Puts change events into the oplog's terms, so that one model follows both. */
final class ChangeEvents {
  /** They move documents between shards, or announce work whose result has an event of its own. */
  private static final Set<String> WITHOUT_EFFECT =
      Set.of(
          "startIndexBuild",
          "abortIndexBuild",
          "endOfTransaction",
          "reshardCollection",
          "refineCollectionShardKey",
          "reshardBegin",
          "reshardBlockingWrites",
          "reshardDoneCatchUp",
          "migrateLastChunkFromShard");

  private ChangeEvents() {}

  static long timeOf(Doc event) {
    return event.get("clusterTime").asLong();
  }

  static Operation operationOf(Doc event, Server server) {
    String type = event.text("operationType");
    Namespace name = namespaceIn(event.child("ns"));
    Doc key = event.child("documentKey");
    Field uuid = event.find("collectionUUID");
    String kind =
        switch (type) {
          case "insert" -> "i";
          case "update", "replace" -> "u";
          case "delete" -> "d";
          default -> WITHOUT_EFFECT.contains(type) ? "n" : "c";
        };
    Doc body =
        switch (type) {
          case "insert", "replace" -> event.child("fullDocument");
          case "update" -> update(event, server);
          case "delete" -> key;
          default -> command(type, name, event);
        };
    return new Operation(
        timeOf(event),
        kind,
        name.toString(),
        uuid == null ? null : uuid.asUuid(),
        body,
        key,
        event);
  }

  private static Namespace namespaceIn(Doc parts) {
    return new Namespace(parts.text("db"), parts.has("coll") ? parts.text("coll") : "$cmd");
  }

  /**
   * Empty where the event cannot say exactly what changed: 5.0 describes its diffs with ambiguous
   * paths.
   */
  private static Doc update(Doc event, Server server) {
    if (event.has("rawUpdateDescription") || server.isAtLeast(Release.V5_0)) {
      return event.child("rawUpdateDescription");
    }
    Doc description = event.child("updateDescription");
    DocBuilder update =
        Doc.builder().put("$set", description.child("updatedFields")).begin("$unset");
    description.child("removedFields").forEach(path -> update.put(path.asString(), true));
    return update.build();
  }

  private static Doc command(String type, Namespace name, Doc event) {
    Doc details = event.child("operationDescription");
    return switch (type) {
      case "rename" ->
          Doc.builder()
              .put("renameCollection", name.toString())
              .put("to", namespaceIn(event.child("to")).toString())
              .build();
      case "createIndexes" ->
          Doc.builder().put("commitIndexBuild", name.collection()).addAll(details).build();
      case "modify" -> Doc.builder().put("collMod", name.collection()).addAll(details).build();
      default -> Doc.builder().put(type, name.collection()).addAll(details).build();
    };
  }
}
