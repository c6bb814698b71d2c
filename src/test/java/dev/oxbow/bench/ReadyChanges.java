package dev.oxbow.bench;

import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import dev.oxbow.testing.Cluster;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Queue;
import java.util.TreeMap;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/**
 * The ceiling of a backlog: what it comes to in the end, as commands that are ready in memory. Each
 * changed document gets one {@code $set}, in a transaction, which is the cheapest plain way.
 */
final class ReadyChanges {
  private static final int THREADS = 4;
  private static final int A_COMMAND = 250;
  private static final int BYTES_A_TRANSACTION = 16 << 20;

  private final List<RawBsonDocument> inTransactions = new ArrayList<>();
  private final List<RawBsonDocument> inserts = new ArrayList<>();
  private final List<RawBsonDocument> fencedInserts = new ArrayList<>();

  /**
   * @param start the insert commands that made the source's documents, before the backlog
   */
  ReadyChanges(List<RawBsonDocument> start, Cluster source) {
    var collections = new TreeMap<String, Map<BsonValue, BsonDocument>>();
    for (RawBsonDocument batch : start) {
      var documents =
          collections.computeIfAbsent(batch.getString("insert").getValue(), _ -> new HashMap<>());
      batch
          .getArray("documents")
          .forEach(one -> documents.put(one.asDocument().get("_id"), one.asDocument()));
    }
    collections.forEach((name, before) -> compare(name, before, source));
    for (RawBsonDocument insert : inserts) {
      var command =
          new BsonDocument("insert", insert.get("insert"))
              .append("documents", insert.get("documents"));
      fencedInserts.add(new RawBsonDocument(command, new BsonDocumentCodec()));
    }
  }

  private void compare(String name, Map<BsonValue, BsonDocument> left, Cluster source) {
    var added = new ArrayList<BsonDocument>();
    var updates = new ArrayList<BsonDocument>();
    for (BsonDocument after : Rig.database(source).getCollection(name, BsonDocument.class).find()) {
      BsonDocument before = left.remove(after.get("_id"));
      var changed = new BsonDocument();
      if (before == null) {
        added.add(after);
      } else if (!differences("", before, after, changed).isEmpty()) {
        updates.add(
            new BsonDocument("q", new BsonDocument("_id", after.get("_id")))
                .append("u", new BsonDocument("$set", changed)));
      }
    }
    left.keySet().stream()
        .gather(Gatherers.windowFixed(A_COMMAND))
        .map(ids ->
            BsonDocument.parse("{limit: 0}")
                .append("q", new BsonDocument("_id", new BsonDocument("$in", new BsonArray(ids)))))
        .forEach(statement -> add("delete", name, List.of(statement)));
    updates.stream()
        .gather(Gatherers.windowFixed(A_COMMAND))
        .forEach(some -> add("update", name, some));
    inserts.addAll(added.isEmpty() ? List.of() : Rig.batches(name, added));
  }

  private void add(String command, String collection, List<BsonDocument> statements) {
    inTransactions.add(
        new RawBsonDocument(
            new BsonDocument(command, new BsonString(collection))
                .append(command + "s", new BsonArray(statements)),
            new BsonDocumentCodec()));
  }

  /** No benchmark adds or removes a field. */
  private static BsonDocument differences(
      String path, BsonValue before, BsonValue after, BsonDocument found) {
    String prefix = path.isEmpty() ? "" : path + ".";
    if (after.isDocument()) {
      after
          .asDocument()
          .forEach((name, value) ->
              differences(prefix + name, before.asDocument().get(name), value, found));
    } else if (after.isArray() && before.asArray().size() == after.asArray().size()) {
      Iterator<BsonValue> earlier = before.asArray().iterator();
      int index = 0;
      for (BsonValue element : after.asArray()) {
        differences(prefix + index++, earlier.next(), element, found);
      }
    } else if (!after.equals(before)) {
      found.put(path, after);
    }
    return found;
  }

  Duration sendTo(Cluster target) throws Exception {
    transact(target, inTransactions);
    Rig.runAll(target, inserts, THREADS);
    return Rig.awaitMajority(target);
  }

  /**
   * With the inserts in transactions too. Only that lets a target refuse the writes of a process
   * that has lost its lease.
   */
  Duration sendFenced(Cluster target) throws Exception {
    transact(target, Stream.concat(inTransactions.stream(), fencedInserts.stream()).toList());
    return Rig.awaitMajority(target);
  }

  private static void transact(Cluster target, List<RawBsonDocument> commands) throws Exception {
    Queue<RawBsonDocument> left = new ConcurrentLinkedQueue<>(commands);
    Callable<Void> lane =
        () -> {
          try (var session = target.client.startSession()) {
            // A short one, as the server gives a transaction a minute.
            while (!left.isEmpty()) {
              session.startTransaction(
                  TransactionOptions.builder().writeConcern(WriteConcern.W1).build());
              RawBsonDocument next;
              int bytes = 0;
              for (int sent = 0;
                  sent < 20 && bytes < BYTES_A_TRANSACTION && (next = left.poll()) != null;
                  sent++) {
                bytes += next.getByteBuffer().remaining();
                Rig.database(target).runCommand(session, next);
              }
              session.commitTransaction();
            }
          }
          return null;
        };
    try (var pool = Executors.newFixedThreadPool(THREADS)) {
      for (Future<Void> done : pool.invokeAll(Collections.nCopies(THREADS, lane))) {
        done.get();
      }
    }
  }
}
