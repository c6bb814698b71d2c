package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.flow.Batches;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/**
 * Sends the write commands of many collections as one {@code bulkWrite}, in their order. With a few
 * writes in each, a command costs the server more than its writes do.
 */
final class Bulk {
  static final int FEWEST_COLLECTIONS = 8;

  /** A collection with more is worth commands of its own. */
  static final int MOST_WRITES = 50;

  /**
   * Something was not taken as it was sent. That ends the transaction, and the next one finds the
   * cause by sending each command alone.
   */
  static final class Declined extends RuntimeException {}

  /**
   * @param stores how many documents it must insert or match
   */
  private record Entry(TargetCollection collection, Doc command, int stores) {}

  private final Session session;
  private final AtomicBoolean refused;
  private final Batches<Entry> waiting = new Batches<>(entry -> entry.command.size(), this::send);

  /**
   * @param refused is set if the target does not take the command at all
   */
  Bulk(Session session, AtomicBoolean refused) {
    this.session = session;
    this.refused = refused;
  }

  void add(TargetCollection collection, Doc command, int stores) {
    waiting.add(new Entry(collection, command, stores));
  }

  void flush() {
    waiting.flush();
  }

  private void send(List<Entry> entries) {
    var places = new LinkedHashMap<TargetCollection, Integer>();
    entries.forEach(entry -> places.putIfAbsent(entry.collection, places.size()));
    List<Doc> operations =
        entries.stream()
            .flatMap(entry -> operations(entry.command, places.getOrDefault(entry.collection, 0)))
            .toList();
    DocBuilder bulk =
        Doc.builder()
            .put("bulkWrite", 1)
            .putDocs("ops", operations)
            .putDocs("nsInfo", places.keySet().stream().map(Bulk::place).toList())
            .put("errorsOnly", true)
            .put("bypassDocumentValidation", true);
    if (entries.stream().anyMatch(entry -> entry.command.has(TargetCollection.KEEPS_TIMESTAMPS))) {
      bulk.put(TargetCollection.KEEPS_TIMESTAMPS, true);
    }
    try {
      Doc reply = session.run("admin", bulk.build());
      if (reply.number("nErrors") > 0
          || reply.number("nInserted") + reply.number("nMatched")
              != entries.stream().mapToInt(Entry::stores).sum()) {
        throw new Declined();
      }
    } catch (ServerError failed) {
      if (failed.isPassing()) {
        throw failed;
      }
      refused.set(true);
      throw new Declined();
    }
  }

  private static Doc place(TargetCollection collection) {
    return Doc.builder()
        .put("ns", collection.database() + "." + collection.name())
        .put("collectionUUID", collection.uuid())
        .build();
  }

  private static Stream<Doc> operations(Doc command, int place) {
    String kind = command.first().name();
    return command.docs(Objects.requireNonNull(Commands.ITEMS.get(kind))).stream()
        .map(item -> {
          DocBuilder operation = Doc.builder(item.size() + 64).put(kind, place);
          return (switch (kind) {
                case "insert" -> operation.put("document", item);
                case "delete" -> operation.put("filter", item.get("q")).put("multi", true);
                default ->
                    operation
                        .put("filter", item.get("q"))
                        .put("updateMods", item.get("u"))
                        .put("multi", item.find("multi"))
                        .put("constants", item.find("c"));
              })
              .build();
        });
  }
}
