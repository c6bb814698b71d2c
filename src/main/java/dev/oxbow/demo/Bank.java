package dev.oxbow.demo;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Updates.inc;

import com.mongodb.MongoException;
import com.mongodb.ReadConcern;
import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.Accumulators;
import com.mongodb.client.model.Aggregates;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import java.util.List;
import java.util.Objects;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.Document;

/**
 * The demo's application. It keeps moving money between accounts, wherever it is told that they
 * live.
 */
final class Bank {
  static final String DATABASE = "bank";
  static final int ACCOUNTS = 20_000;
  static final long TOTAL = ACCOUNTS * 100L;

  private static final TransactionOptions DURABLE =
      TransactionOptions.builder().writeConcern(WriteConcern.MAJORITY).build();
  private static final TransactionOptions SNAPSHOT =
      TransactionOptions.builder().readConcern(ReadConcern.SNAPSHOT).build();
  private static final int WRITES_BLOCKED = 371;

  private final Random random = new Random(1);
  private volatile MongoClient home;
  private volatile int acknowledged;

  Bank(MongoClient home) {
    this.home = home;
    accounts(home)
        .insertMany(
            IntStream.range(0, ACCOUNTS)
                .mapToObj(id ->
                    new Document("_id", id)
                        .append("owner", "owner" + id + "@example.com")
                        .append("balance", TOTAL / ACCOUNTS))
                .toList());
    accounts(home).createIndex(Indexes.ascending("owner"), new IndexOptions().unique(true));
    transfers(home).createIndex(Indexes.ascending("from"));
  }

  void moveTo(MongoClient next) {
    home = next;
  }

  /** One transfer, unless a fence refuses it. */
  void transfer() {
    MongoClient client = home;
    int from = random.nextInt(ACCOUNTS);
    int to = random.nextInt(ACCOUNTS);
    int amount = 1 + random.nextInt(50);
    int number = acknowledged;
    try (ClientSession session = client.startSession()) {
      session.withTransaction(
          () -> {
            accounts(client).updateOne(session, eq(from), inc("balance", -amount));
            accounts(client).updateOne(session, eq(to), inc("balance", amount));
            return transfers(client)
                .insertOne(
                    session,
                    new Document("_id", number)
                        .append("from", from)
                        .append("to", to)
                        .append("amount", amount));
          },
          DURABLE);
      acknowledged = number + 1;
    } catch (MongoException failed) {
      if (failed.getCode() != WRITES_BLOCKED) {
        throw failed;
      }
    }
  }

  int acknowledged() {
    return acknowledged;
  }

  static long transfersOn(MongoClient client) {
    return transfers(client).countDocuments();
  }

  /** All balances, at one moment. */
  static long totalOn(MongoClient client) {
    try (ClientSession session = client.startSession()) {
      return session.withTransaction(
          () ->
              Objects.requireNonNull(
                      accounts(client)
                          .aggregate(
                              session,
                              List.of(Aggregates.group(0, Accumulators.sum("total", "$balance"))))
                          .first())
                  .getLong("total"),
          SNAPSHOT);
    }
  }

  private static MongoCollection<Document> accounts(MongoClient client) {
    return client.getDatabase(DATABASE).getCollection("accounts");
  }

  private static MongoCollection<Document> transfers(MongoClient client) {
    return client.getDatabase(DATABASE).getCollection("transfers");
  }
}
