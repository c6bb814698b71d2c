package dev.oxbow.simulation;

import dev.oxbow.testing.Wire;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.function.Function;
import java.util.function.ToIntFunction;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.BsonValue;

/**
 * A target in memory, with transactions and a unique index on the field {@code u}. A seed decides
 * which commits fail, and whether before or after they take effect. The lanes of a window are all
 * decided at once, in their order, so that the timing of threads decides nothing.
 */
public final class ModelServer implements AutoCloseable {
  static final String CRASH = "a simulated crash";

  private static final long ALL_LANES_WITHIN_MILLIS = 3000;

  /** A collection's documents by their ids. In a transaction, null stands for a deleted one. */
  private static final class Store {
    final Map<String, Map<BsonValue, BsonDocument>> collections = new HashMap<>();

    Map<BsonValue, BsonDocument> of(String name) {
      return collections.computeIfAbsent(name, _ -> new LinkedHashMap<>());
    }
  }

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final SortedMap<Integer, Store> arrivedLanes = new TreeMap<>();
  private final Map<Store, Boolean> verdicts = new HashMap<>();
  private final Map<BsonValue, Store> transactions = new HashMap<>();
  private final Set<BsonValue> crashedPlans = new HashSet<>();
  private Store committed = new Store();
  private Random crashes;
  private Runnable afterCommit = () -> {};

  /**
   * @param first may answer a command in its place
   */
  public ModelServer(Function<BsonDocument, Optional<BsonDocument>> first) throws IOException {
    var _ =
        threads.submit(() -> {
          while (!listener.isClosed()) {
            Socket client = listener.accept();
            var _ =
                threads.submit(() -> {
                  try (client) {
                    return Wire.serve(
                        client, command -> first.apply(command).orElseGet(() -> answer(command)));
                  }
                });
          }
          return null;
        });
  }

  public String uri() {
    return "mongodb://127.0.0.1:" + listener.getLocalPort() + "/?directConnection=true";
  }

  public synchronized void empty() {
    committed = new Store();
    crashes = null;
    afterCommit = () -> {};
  }

  synchronized void crashBy(Random random, Runnable check) {
    crashes = random;
    afterCommit = check;
  }

  synchronized Map<BsonValue, BsonDocument> documents(String collection) {
    return committed.of(collection);
  }

  synchronized BsonDocument checkpoint() {
    return committed.of("markers").get(new BsonString("job/checkpoint")).getDocument("checkpoint");
  }

  private synchronized BsonDocument answer(BsonDocument command) {
    BsonValue session = command.get("lsid");
    if (command.containsKey("startTransaction")) {
      transactions.put(session, new Store());
    }
    Store writes = command.containsKey("autocommit") ? transactions.get(session) : new Store();
    try {
      if (writes == null) {
        return BsonDocument.parse("{ok: 0, code: 251, errmsg: 'no such transaction'}");
      }
      BsonDocument reply = carryOut(command, writes);
      if (!command.containsKey("autocommit")) {
        store(writes);
      }
      reply.putIfAbsent("ok", new BsonInt32(1));
      return reply;
    } catch (RuntimeException | InterruptedException failed) {
      return error(failed + " in " + command.getFirstKey());
    }
  }

  private static BsonDocument error(String message) {
    return BsonDocument.parse("{ok: 0, code: 8}").append("errmsg", new BsonString(message));
  }

  private BsonDocument carryOut(BsonDocument command, Store writes) throws InterruptedException {
    String name = command.getFirstKey();
    String collection = command.get(name).isString() ? command.getString(name).getValue() : "";
    return switch (name) {
      case "hello", "isMaster", "ismaster" ->
          BsonDocument.parse(
              "{ismaster: true, isWritablePrimary: true, setName: 'model', minWireVersion: 0,"
                  + " maxWireVersion: 25, maxBsonObjectSize: 16777216,"
                  + " logicalSessionTimeoutMinutes: 30}");
      case "buildInfo" -> BsonDocument.parse("{buildEnvironment: {target_arch: 'model'}}");
      case "create", "endSessions" -> new BsonDocument();
      case "killSessions" -> {
        command.getArray(name).forEach(transactions::remove);
        yield new BsonDocument();
      }
      case "abortTransaction" -> {
        transactions.remove(command.get("lsid"));
        yield new BsonDocument();
      }
      case "commitTransaction" ->
          commit(transactions.remove(command.get("lsid"))) ? new BsonDocument() : error(CRASH);
      case "find" ->
          new BsonDocument(
              "cursor",
              BsonDocument.parse("{id: {$numberLong: '0'}, ns: 'model.any'}")
                  .append(
                      "firstBatch",
                      new BsonArray(
                          find(
                              writes,
                              collection,
                              command.getDocument("filter", new BsonDocument())))));
      case "findAndModify" -> {
        List<BsonDocument> found = find(writes, collection, command.getDocument("query"));
        found.forEach(document ->
            put(
                writes,
                collection,
                Queries.updated(document, command.getDocument("update"), false)));
        yield found.isEmpty() ? new BsonDocument() : new BsonDocument("value", found.getFirst());
      }
      case "insert" ->
          write(
              command.getArray("documents"),
              document ->
                  find(writes, collection, new BsonDocument("_id", document.get("_id"))).isEmpty()
                          && put(writes, collection, document)
                      ? 1
                      : -1);
      case "update" ->
          write(command.getArray("updates"), statement -> update(writes, collection, statement));
      case "delete" ->
          write(
              command.getArray("deletes"),
              statement -> {
                List<BsonDocument> found = find(writes, collection, statement.getDocument("q"));
                found.forEach(document ->
                    writes.of(collection).put(Queries.canonical(document.get("_id")), null));
                return found.size();
              });
      default -> throw new UnsupportedOperationException(name);
    };
  }

  /**
   * @param statement returns how many documents it met, or -1 for a duplicate key
   */
  private static BsonDocument write(BsonArray statements, ToIntFunction<BsonDocument> statement) {
    int count = 0;
    for (int index = 0; index < statements.size(); index++) {
      int met = statement.applyAsInt(statements.get(index).asDocument());
      if (met < 0) {
        return BsonDocument.parse(
            "{n: %d, writeErrors: [{index: %d, code: 11000, errmsg: 'duplicate key'}]}"
                .formatted(count, index));
      }
      count += met;
    }
    return new BsonDocument("n", new BsonInt32(count));
  }

  private int update(Store writes, String collection, BsonDocument statement) {
    BsonDocument filter = statement.getDocument("q");
    List<BsonDocument> found = find(writes, collection, filter);
    boolean inserts = found.isEmpty() && statement.containsKey("upsert");
    List<BsonDocument> met = inserts ? List.of(new BsonDocument("_id", filter.get("_id"))) : found;
    return met.stream()
            .allMatch(document ->
                put(
                    writes,
                    collection,
                    statement.containsKey("c")
                        ? lookedUp(document, statement.getDocument("c"))
                        : Queries.updated(document, statement.getDocument("u"), inserts)))
        ? met.size()
        : -1;
  }

  /** The one pipeline that the product sends. */
  private static BsonDocument lookedUp(BsonDocument document, BsonDocument constants) {
    return constants
        .getArray("versions")
        .get(constants.getArray("ids").indexOf(document.get("_id")))
        .asDocument();
  }

  /** Says whether the unique index allows it. */
  private boolean put(Store writes, String collection, BsonDocument document) {
    BsonValue id = Queries.canonical(document.get("_id"));
    if (document.containsKey("u")
        && find(writes, collection, new BsonDocument("u", document.get("u"))).stream()
            .anyMatch(holder -> !Queries.canonical(holder.get("_id")).equals(id))) {
      return false;
    }
    writes.of(collection).put(id, document);
    return true;
  }

  private List<BsonDocument> find(Store writes, String collection, BsonDocument filter) {
    Map<BsonValue, BsonDocument> own = writes.of(collection);
    Stream<BsonValue> ids =
        filter.containsKey("_id")
            ? Queries.alternatives(filter.get("_id")).stream()
            : Stream.concat(committed.of(collection).keySet().stream(), own.keySet().stream())
                .distinct();
    BsonDocument rest = filter.clone();
    rest.remove("_id");
    return ids.map(id -> own.getOrDefault(id, committed.of(collection).get(id)))
        .filter(document -> document != null && Queries.matches(document, rest))
        .toList();
  }

  private boolean commit(Store writes) throws InterruptedException {
    Optional<BsonDocument> lane =
        writes.of("markers").values().stream()
            .filter(marker -> marker.containsKey("lane"))
            .findAny();
    if (lane.isEmpty()) {
      return decide(writes);
    }
    BsonValue planId = lane.get().get("plan");
    if (crashedPlans.contains(planId)) {
      return false;
    }
    arrivedLanes.put(lane.get().getInt32("lane").getValue(), writes);
    int lanes = lanesWith(lane.get().getInt32("slices").getValue());
    long deadline = System.currentTimeMillis() + ALL_LANES_WITHIN_MILLIS;
    while (!verdicts.containsKey(writes)
        && arrivedLanes.size() < lanes
        && System.currentTimeMillis() < deadline) {
      wait(ALL_LANES_WITHIN_MILLIS);
    }
    if (verdicts.containsKey(writes)) {
      return verdicts.remove(writes);
    }
    arrivedLanes.values().forEach(arrived -> verdicts.put(arrived, decide(arrived)));
    if (arrivedLanes.values().stream().anyMatch(arrived -> !verdicts.get(arrived))) {
      // Whether the other lanes get to a next slice before they are stopped is a matter of timing.
      crashedPlans.add(planId);
    }
    arrivedLanes.clear();
    notifyAll();
    return verdicts.remove(writes);
  }

  /** How many of the plan's lanes have at least so many slices. */
  private int lanesWith(int slices) {
    BsonDocument plan = checkpoint().getDocument("plan");
    int lanes = plan.getInt32("lanes").getValue();
    int all = plan.getArray("bounds").size() + 1;
    return slices <= all / lanes ? lanes : all % lanes;
  }

  private boolean decide(Store writes) {
    int fate = crashes == null ? 2 : crashes.nextInt(10);
    if (fate > 0) {
      store(writes);
      afterCommit.run();
    }
    return fate > 1;
  }

  private void store(Store writes) {
    writes.collections.forEach((name, documents) ->
        documents.forEach((id, document) -> committed.of(name).compute(id, (_, _) -> document)));
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
