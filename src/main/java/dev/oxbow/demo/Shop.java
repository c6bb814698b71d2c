package dev.oxbow.demo;

import static com.mongodb.client.model.Filters.eq;
import static com.mongodb.client.model.Updates.combine;
import static com.mongodb.client.model.Updates.inc;
import static com.mongodb.client.model.Updates.push;
import static com.mongodb.client.model.Updates.set;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.Indexes;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.Document;

/** The demo's application: a small shop that keeps taking orders. */
final class Shop {
  static final String DATABASE = "shop";
  static final int CUSTOMERS = 10_000;
  static final int ORDERS = 50_000;

  private final MongoCollection<Document> customers;
  private final MongoCollection<Document> orders;
  private final Random random = new Random(1);
  private int nextOrder;
  private long writes;

  Shop(MongoClient client) {
    customers = client.getDatabase(DATABASE).getCollection("customers");
    orders = client.getDatabase(DATABASE).getCollection("orders");
  }

  void load() {
    customers.insertMany(
        IntStream.range(0, CUSTOMERS)
            .mapToObj(id ->
                new Document("_id", id)
                    .append("email", "customer" + id + "@example.com")
                    .append("spent", 0))
            .toList());
    orders.insertMany(IntStream.range(0, ORDERS).mapToObj(_ -> order()).toList());
    customers.createIndex(Indexes.ascending("email"), new IndexOptions().unique(true));
    orders.createIndex(Indexes.ascending("customer", "status"));
  }

  /** One sale, one shipment and now and then a cancellation. */
  void trade() {
    Document order = order();
    orders.insertOne(order);
    customers.updateOne(eq(order.get("customer")), inc("spent", order.getInteger("total")));
    orders.updateOne(
        eq(random.nextInt(nextOrder)),
        combine(set("status", "shipped"), push("history", "shipped")));
    writes += 3;
    if (random.nextInt(5) == 0) {
      orders.deleteOne(eq(random.nextInt(nextOrder)));
      writes++;
    }
  }

  long writes() {
    return writes;
  }

  private Document order() {
    return new Document("_id", nextOrder++)
        .append("customer", random.nextInt(CUSTOMERS))
        .append("status", "new")
        .append("total", 1 + random.nextInt(500))
        .append(
            "lines",
            List.of(new Document("sku", "sku-" + random.nextInt(1000)).append("quantity", 1)))
        .append("history", List.of("placed"));
  }
}
