package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import java.util.List;
import java.util.Map;

/** The common commands, left open for further options. */
public final class Commands {
  /** The name of each write command's list. */
  public static final Map<String, String> ITEMS =
      Map.of("insert", "documents", "update", "updates", "delete", "deletes");

  private static final int ROOM_PER_ITEM = 8;

  private Commands() {}

  public static DocBuilder insert(String collection, List<Doc> documents) {
    return sizedFor(documents).put("insert", collection).putDocs("documents", documents);
  }

  /** Each statement is {@code {q, u}} and its options. */
  public static DocBuilder update(String collection, List<Doc> statements) {
    return sizedFor(statements).put("update", collection).putDocs("updates", statements);
  }

  public static DocBuilder update(String collection, Doc filter, Doc change) {
    return update(collection, List.of(statement(filter, change).build()));
  }

  public static DocBuilder statement(Doc filter, Doc change) {
    return sizedFor(List.of(filter, change)).put("q", filter).put("u", change);
  }

  public static DocBuilder delete(String collection, Doc filter) {
    Doc all = Doc.builder().put("q", filter).put("limit", 0).build();
    return Doc.builder().put("delete", collection).putDocs("deletes", List.of(all));
  }

  public static Doc set(DocBuilder fields) {
    return Doc.builder().put("$set", fields.build()).build();
  }

  public static DocBuilder find(String collection, Doc filter) {
    return Doc.builder(filter.size() + 256).put("find", collection).put("filter", filter);
  }

  public static DocBuilder aggregate(String collection, List<Doc> pipeline) {
    return Doc.builder()
        .put("aggregate", collection)
        .putDocs("pipeline", pipeline)
        .put("cursor", Doc.EMPTY);
  }

  /** Outside a transaction: the reply waits until a majority has the write. */
  public static Doc durable(DocBuilder command) {
    return command.put("writeConcern", Deployment.MAJORITY).build();
  }

  /** How many documents a write command inserted, matched or deleted. */
  public static int count(Doc reply) {
    return reply.get("n").asInt();
  }

  private static DocBuilder sizedFor(List<Doc> documents) {
    return Doc.builder(256 + documents.stream().mapToInt(doc -> doc.size() + ROOM_PER_ITEM).sum());
  }
}
