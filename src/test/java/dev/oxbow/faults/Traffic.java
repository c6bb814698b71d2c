package dev.oxbow.faults;

import com.mongodb.MongoException;
import com.mongodb.MongoNamespace;
import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.MongoDatabase;
import com.mongodb.client.model.BulkWriteOptions;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.RenameCollectionOptions;
import com.mongodb.client.model.UpdateOptions;
import dev.oxbow.testing.RandomUpdates;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.Document;

/**
 * Seeded writes of every kind on one database, until it is closed. It remembers what a majority
 * acknowledged.
 */
final class Traffic implements AutoCloseable {
  private static final int KEYS = 60;
  private static final int LOG_DOCUMENTS = 40;
  private static final int ACCOUNTS = 300;
  private static final int TENANTS = 10;
  private static final List<String> SHIFTING = List.of("w", "x", "y", "z");

  /**
   * What the deployments allow.
   *
   * @param drops whether collections may be dropped, renamed and replaced
   */
  record Scope(boolean sharded, boolean drops) {}

  private final MongoClient client;
  private final MongoDatabase database;
  private final Scope scope;
  private final Random random;
  private final RandomUpdates updates;
  private final List<Integer> acknowledged = new ArrayList<>();
  private final AtomicBoolean going = new AtomicBoolean(true);
  private CompletableFuture<Void> done;
  private int serial;
  private int commands;

  Traffic(MongoClient client, String name, Scope scope, long seed) {
    this.client = client;
    this.database =
        client
            .getDatabase(name)
            .withWriteConcern(WriteConcern.MAJORITY.withWTimeout(5, TimeUnit.SECONDS));
    this.scope = scope;
    random = new Random(seed);
    updates = new RandomUpdates(seed, KEYS);
    MongoDatabase patient = client.getDatabase(name);
    if (scope.sharded) {
      client
          .getDatabase("admin")
          .runCommand(json("{shardCollection: '%s.spread', key: {u: 'hashed'}}", name));
    } else {
      patient.runCommand(json("{create: 'series', timeseries: {timeField: 't', metaField: 'm'}}"));
    }
    patient.runCommand(json("{create: 'log', capped: true, size: 65536, max: %d}", LOG_DOCUMENTS));
    patient.createCollection("receipts");
    IntStream.range(0, TENANTS).forEach(tenant -> patient.createCollection("tenant" + tenant));
    patient
        .getCollection("mixed", BsonDocument.class)
        .insertMany(IntStream.range(0, KEYS).mapToObj(updates::document).toList());
    for (String collection : List.of("accounts", "spread")) {
      patient
          .getCollection(collection, BsonDocument.class)
          .insertMany(
              IntStream.range(0, collection.equals("spread") ? 2500 : ACCOUNTS)
                  .mapToObj(id ->
                      json(
                          "{_id: %d, u: %1$d, n: 0, pad: '%s'}",
                          id, "x".repeat(collection.equals("spread") ? 200 : 4200)))
                  .toList());
    }
    patient.runCommand(
        json("{createIndexes: 'accounts', indexes: [{key: {u: 1}, name: 'u', unique: true}]}"));
  }

  @SuppressWarnings("AnnotateFormatMethod") // The annotation is not on the class path.
  private static BsonDocument json(String format, Object... values) {
    return BsonDocument.parse(format.formatted(values));
  }

  private MongoCollection<BsonDocument> on(String collection) {
    return database.getCollection(collection, BsonDocument.class);
  }

  /**
   * Builds the indexes that a sharded target will need, and returns the options that ask for it.
   */
  List<String> prepareForShards() {
    return Stream.of(
            Map.entry("spread", "u"), Map.entry("mixed", "_id"), Map.entry("receipts", "_id"))
        .flatMap(key -> {
          on(key.getKey()).createIndex(json("{%s: 'hashed'}", key.getValue()));
          return Stream.of(
              "--include",
              "{namespace: '%s.%s', shardKey: {%s: 'hashed'}}"
                  .formatted(database.getName(), key.getKey(), key.getValue()));
        })
        .toList();
  }

  void start(Duration between) {
    done =
        CompletableFuture.runAsync(
            () -> {
              while (going.get()) {
                try {
                  step();
                  commands++;
                } catch (MongoException _) {
                  // The source refuses some writes, and is itself a victim of the faults.
                }
                LockSupport.parkNanos(between.toNanos());
              }
            },
            Thread.ofPlatform().daemon()::start);
  }

  private void step() {
    int kind = random.nextInt(100);
    int id = ++serial;
    if (kind < 20) {
      on("receipts").insertOne(json("{_id: %d}", id));
      acknowledged.add(id);
    } else if (kind < 45) {
      on("mixed").bulkWrite(updates.writes(5), new BulkWriteOptions().ordered(false));
    } else if (kind < 60) {
      transfer(id);
    } else if (kind < 62) {
      on("mixed").updateMany(json("{}"), json("{$inc: {all: 1}}"));
      // Enough for a window to fan out.
      on("spread")
          .updateMany(json("{_id: {$mod: [5, %d]}}", random.nextInt(5)), json("{$inc: {n: 1}}"));
    } else if (kind < 72) {
      BsonDocument key = json("{_id: %d}", random.nextInt(2500));
      on("spread").deleteOne(key);
      // Two shards would each take the same _id, if the delete were in doubt.
      on("spread").insertOne(key.append("u", new BsonInt32(id)));
    } else if (kind < 80) {
      on("log").insertMany(List.of(json("{_id: %d}", id), json("{_id: %d}", -id)));
    } else if (kind < 86 && !scope.sharded) {
      on("series")
          .insertOne(
              json(
                  "{t: {$date: %d}, m: %d, v: %d}",
                  1_800_000_000_000L + id * 1000L, random.nextInt(3), id));
    } else if (kind < 89) {
      billTenants(id);
    } else if (kind < 96) {
      on(shifting())
          .updateOne(
              json("{_id: %d}", random.nextInt(20)),
              json("{$inc: {n: 1}, $set: {k: %d}}", id),
              new UpdateOptions().upsert(true));
    } else {
      changeCatalog();
    }
  }

  /** Two accounts trade money and their unique values, with a receipt, in one transaction. */
  private void transfer(int id) {
    BsonDocument one = json("{_id: %d}", random.nextInt(ACCOUNTS / 2));
    BsonDocument other = json("{_id: %d}", ACCOUNTS / 2 + random.nextInt(ACCOUNTS / 2));
    boolean aborts = random.nextInt(10) == 0;
    try (var session = client.startSession()) {
      session.startTransaction(
          TransactionOptions.builder().writeConcern(database.getWriteConcern()).build());
      BsonDocument first = on("accounts").findOneAndUpdate(session, one, json("{$set: {u: -1}}"));
      BsonDocument second =
          on("accounts")
              .findOneAndUpdate(
                  session,
                  other,
                  json("{$set: {u: %d}, $inc: {n: 1}}", first.getInt32("u").getValue()));
      on("accounts")
          .updateOne(
              session,
              one,
              json("{$set: {u: %d}, $inc: {n: -1}}", second.getInt32("u").getValue()));
      on("spread")
          .updateOne(session, json("{_id: %d}", random.nextInt(2500)), json("{$inc: {n: 1}}"));
      on("receipts").insertOne(session, json("{_id: %d}", id));
      if (!aborts) {
        session.commitTransaction();
        acknowledged.add(id);
      }
    }
  }

  /** A write or two in each of many collections, which reach the target together. */
  private void billTenants(int id) {
    try (var session = client.startSession()) {
      session.startTransaction();
      for (int tenant = 0; tenant < TENANTS; tenant++) {
        BsonDocument key = json("{_id: %d}", random.nextInt(4));
        if (random.nextInt(5) == 0) {
          on("tenant" + tenant).deleteOne(session, key);
        } else {
          on("tenant" + tenant)
              .updateOne(
                  session,
                  key,
                  json("{$inc: {n: 1}, $set: {f%d: %d, pad: '%s'}}", id % 3, id, "x".repeat(200)),
                  new UpdateOptions().upsert(true));
        }
      }
      session.commitTransaction();
    }
  }

  private String shifting() {
    return SHIFTING.get(random.nextInt(SHIFTING.size()));
  }

  private void changeCatalog() {
    String name = shifting();
    switch (random.nextInt(scope.drops ? 7 : 3)) {
      case 0 ->
          on(name)
              .createIndex(
                  json("{k: 1}"), new IndexOptions().unique(random.nextBoolean()).sparse(true));
      case 1 -> on(name).dropIndexes();
      case 2 ->
          database.runCommand(
              json("{collMod: '%s', validator: {n: {$gte: %d}}}", name, -random.nextInt(9)));
      case 3 -> on(name).drop();
      case 4 ->
          on(name)
              .renameCollection(
                  new MongoNamespace(database.getName(), shifting()),
                  new RenameCollectionOptions().dropTarget(true));
      case 5 ->
          on("accounts")
              .aggregate(List.of(json("{$limit: 10}"), json("{$out: '%s'}", name)))
              .toCollection();
      default -> {
        on("view").drop();
        database.createView("view", name, List.of(json("{$limit: %d}", 1 + random.nextInt(9))));
      }
    }
  }

  /**
   * A server that is killed loses count of a capped collection, and lets it outgrow its limit,
   * which no target would. So it is made to count again, and to evict. Returns how far it had
   * outgrown it.
   */
  long restoreCap() {
    long excess = on("log").countDocuments() - LOG_DOCUMENTS;
    database.runCommand(json("{validate: 'log'}"));
    // A whole turn, as the target has evicted what the source kept.
    client
        .getDatabase(database.getName())
        .getCollection("log")
        .insertMany(Stream.generate(Document::new).limit(excess > 0 ? LOG_DOCUMENTS : 1).toList());
    return Math.max(0, excess);
  }

  /** After it is closed. */
  int commands() {
    return commands;
  }

  int acknowledged() {
    return acknowledged.size();
  }

  /** By its own records, and not by what the source holds. */
  List<String> lostIn(MongoDatabase target) {
    var missing = new TreeSet<>(acknowledged);
    target
        .getCollection("receipts")
        .find()
        .forEach(receipt -> missing.remove(receipt.getInteger("_id")));
    int balance =
        target
            .getCollection("accounts")
            .find()
            .map(account -> account.getInteger("n"))
            .into(new ArrayList<>())
            .stream()
            .mapToInt(n -> n)
            .sum();
    return Stream.of(
            missing.isEmpty() ? "" : "acknowledged and lost: " + missing,
            balance == 0 ? "" : "the accounts add up to " + balance)
        .filter(finding -> !finding.isEmpty())
        .toList();
  }

  @Override
  public void close() {
    going.set(false);
    done.join();
  }
}
