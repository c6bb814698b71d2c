package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.Namespace;
import java.util.List;

/** A server cursor, read batch by batch. The documents are slices of the reply, not copies. */
public final class Cursor implements AutoCloseable {
  private final Session session;
  private final String database;
  private final Doc command;
  private boolean opened;
  private long id;
  private String collection = "";
  private long readTimestamp;
  private int batchBytes;
  private long clusterTime;
  private String resumeToken = "";

  Cursor(Session session, String database, Doc command) {
    this.session = session;
    this.database = database;
    this.command = command;
  }

  public boolean isExhausted() {
    return opened && id == 0;
  }

  public List<Doc> next() {
    return next(Doc.EMPTY);
  }

  /** The next batch, with further options for {@code getMore}. */
  public List<Doc> next(Doc options) {
    boolean first = !opened;
    Doc request =
        first
            ? command
            : Doc.builder()
                .put("getMore", id)
                .put("collection", collection)
                .addAll(options)
                .build();
    // After a failure the server has closed the cursor, or cannot be told to.
    id = 0;
    opened = true;
    Doc reply = session.run(database, request);
    Doc cursor = reply.child("cursor");
    Field time = reply.child("$clusterTime").find("clusterTime");
    clusterTime = time == null ? 0 : time.asLong();
    resumeToken = cursor.child("postBatchResumeToken").text("_data");
    id = cursor.get("id").asLong();
    collection = Namespace.parse(cursor.get("ns").asString()).collection();
    batchBytes = cursor.size();
    if (cursor.has("atClusterTime")) {
      readTimestamp = cursor.get("atClusterTime").asLong();
    }
    return cursor.docs(first ? "firstBatch" : "nextBatch");
  }

  public int batchBytes() {
    return batchBytes;
  }

  /** Nothing that the last batch shows was logged after this time. */
  public long clusterTime() {
    return clusterTime;
  }

  /** How far a change stream has come. Empty if the server did not say. */
  public String resumeToken() {
    return resumeToken;
  }

  /** The cluster time that a snapshot read shows. */
  public long readTimestamp() {
    return readTimestamp;
  }

  @Override
  public void close() {
    if (id == 0 || Thread.currentThread().isInterrupted()) {
      return;
    }
    try {
      session.run(
          database,
          Doc.builder().put("killCursors", collection).putLongs("cursors", List.of(id)).build());
    } catch (ServerError _) {
      // The server reaps an idle cursor by itself.
    }
  }
}
