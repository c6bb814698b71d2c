package dev.oxbow.bench;

import com.mongodb.MongoNamespace;
import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import com.mongodb.client.MongoClient;
import com.mongodb.client.model.bulk.ClientNamespacedWriteModel;
import java.util.ArrayList;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.Gatherers;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBinarySubType;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonString;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/**
 * A kind of data, and the changes that it sees.
 *
 * @param creation what follows the collection's name in its {@code create}
 * @param include the settings of an {@code --include} that reshapes it; empty for none
 */
record Shape(
    String name,
    String title,
    int collections,
    int documents,
    int changes,
    String creation,
    List<String> indexes,
    IntFunction<BsonDocument> document,
    IntFunction<BsonDocument> update,
    String include,
    Layout layout) {
  static final List<String> NAMES = all(1).stream().map(Shape::name).toList();
  static final String FILTER = "{\"status\": \"paid\"}";

  /** The deployments, and how the changes are made. */
  enum Layout {
    PLAIN,
    TRANSACTIONS,
    ONE_KEY,
    INSERTS_ONLY,
    SHARDED_SOURCE,
    SHARDED_TARGET,
    THREE_MEMBERS
  }

  static List<Shape> all(double scale) {
    int documents = (int) (60_000 * scale);
    int changes = (int) (6000 * scale);
    List<RawBsonDocument> samples = new Workload().documents(1000);
    IntFunction<BsonDocument> order =
        i ->
            samples
                .get(i % 1000)
                .decode(new BsonDocumentCodec())
                .append("_id", new BsonInt32(i))
                .append("serial", new BsonInt32(i));
    IntFunction<BsonDocument> count =
        i -> BsonDocument.parse("{$inc: {version: 1}, $set: {customer: %d}}".formatted(i));
    var usual =
        new Shape(
            "",
            "",
            1,
            documents,
            changes,
            "",
            List.of("key: {customer: 1}"),
            order,
            count,
            "",
            Layout.PLAIN);
    return List.of(
        usual.of(
            "tiny",
            "100-byte documents",
            i ->
                BsonDocument.parse(
                    "{_id: %d, customer: %1$d, version: 0, note: '%s'}"
                        .formatted(i, "x".repeat(48)))),
        usual
            .of(
                "large",
                "1 MB documents",
                i -> order.apply(i).append("data", new BsonBinary(noise(i, 1 << 20))))
            .sized(1, (int) (200 * scale), changes / 10),
        usual.of(
            "uuids",
            "Random UUIDs as ids",
            i ->
                order
                    .apply(i)
                    .append("_id", new BsonBinary(BsonBinarySubType.UUID_STANDARD, noise(i, 16)))),
        usual.of(
            "strings",
            "Random strings as ids",
            i ->
                order
                    .apply(i)
                    .append("_id", new BsonString(HexFormat.of().formatHex(noise(i, 20))))),
        usual
            .of("collections", "Many collections", order)
            .sized((int) (500 * scale), (int) (5000 * scale), changes)
            .with("", List.of(), count),
        usual
            .of("indexes", "10 indexes", order)
            .with(
                "",
                Stream.of(
                        "customer",
                        "email",
                        "status",
                        "placed",
                        "total",
                        "version",
                        "address.city",
                        "address.zip",
                        "tags",
                        "serial")
                    .map(field -> "key: {'" + field + "': 1}")
                    .toList(),
                count),
        usual
            .of("unique", "A unique index", order)
            .with(
                "",
                List.of("key: {serial: 1}, unique: true"),
                i -> BsonDocument.parse("{$set: {serial: %d}}".formatted(-1 - i))),
        usual.of("hotspot", "One hot document", order).laid("", Layout.ONE_KEY),
        usual
            .of(
                "arrays",
                "Arrays of 5,000, small updates",
                i ->
                    order
                        .apply(i)
                        .append(
                            "list",
                            new BsonArray(
                                IntStream.range(0, 5000).mapToObj(BsonInt32::new).toList())))
            .sized(1, documents / 60, changes)
            .with(
                "",
                List.of(),
                i -> BsonDocument.parse("{$inc: {'list.%d': 1}}".formatted(i % 5000))),
        usual.of("transactions", "Transactions of 3 writes", order).laid("", Layout.TRANSACTIONS),
        usual
            .of(
                "series",
                "A time series",
                i ->
                    BsonDocument.parse(
                        "{t: {$date: %d}, m: %d, v: %d}"
                            .formatted(1_800_000_000_000L + i * 1000L, i % 100, i * 7919 % 1000)))
            .with(", timeseries: {timeField: 't', metaField: 'm'}", List.of(), count)
            .laid("", Layout.INSERTS_ONLY),
        usual.of("filtered", "A fifth, by a filter", order).laid("filter: " + FILTER, Layout.PLAIN),
        usual
            .of("masked", "Two masked fields", order)
            .laid("masks: ['email', 'address.city']", Layout.PLAIN),
        usual.of("from-shards", "From two shards", order).laid("", Layout.SHARDED_SOURCE),
        usual
            .of("to-shards", "To two shards", order)
            .laid("shardKey: {_id: 'hashed'}", Layout.SHARDED_TARGET),
        usual.of("members", "To a set of three", order).laid("", Layout.THREE_MEMBERS));
  }

  private static byte[] noise(int seed, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return bytes;
  }

  private Shape of(String part, String words, IntFunction<BsonDocument> made) {
    return new Shape(
        part,
        words,
        collections,
        documents,
        changes,
        creation,
        indexes,
        made,
        update,
        include,
        layout);
  }

  private Shape sized(int inAll, int holding, int changed) {
    return new Shape(
        name, title, inAll, holding, changed, creation, indexes, document, update, include, layout);
  }

  private Shape with(String options, List<String> keys, IntFunction<BsonDocument> change) {
    return new Shape(
        name,
        title,
        collections,
        documents,
        changes,
        options,
        keys,
        document,
        change,
        include,
        layout);
  }

  private Shape laid(String settings, Layout other) {
    return new Shape(
        name,
        title,
        collections,
        documents,
        changes,
        creation,
        indexes,
        document,
        update,
        settings,
        other);
  }

  String caption() {
    return title + (collections > 1 ? " (" + Table.number(collections, 0) + ")" : "");
  }

  String collectionOf(int number) {
    return collections == 1 ? Rig.COLLECTION : "c" + number % collections;
  }

  /**
   * Each is an oplog entry of its own, or one of the three of a transaction: 30% inserts, 60%
   * updates and 10% deletes.
   */
  void change(MongoClient client) {
    var random = new Random(1);
    var writes = new ArrayList<ClientNamespacedWriteModel>();
    for (int i = 0; i < changes; i++) {
      int kind =
          layout == Layout.ONE_KEY ? 50 : layout == Layout.INSERTS_ONLY ? 0 : random.nextInt(100);
      int number =
          kind < 30
              ? documents + i
              : layout == Layout.ONE_KEY
                  ? 0
                  : kind < 90 ? random.nextInt(documents / 2) : documents / 2 + i % (documents / 2);
      var collection = new MongoNamespace(Rig.DATABASE, collectionOf(number));
      BsonDocument whole = document.apply(number);
      if (layout == Layout.INSERTS_ONLY) {
        client
            .getDatabase(Rig.DATABASE)
            .getCollection(Rig.COLLECTION, BsonDocument.class)
            .withWriteConcern(WriteConcern.W1)
            .insertOne(whole);
        continue;
      }
      var key = new BsonDocument("_id", whole.get("_id"));
      writes.add(
          kind < 30
              ? ClientNamespacedWriteModel.insertOne(collection, whole)
              : kind < 90
                  ? ClientNamespacedWriteModel.updateOne(collection, key, update.apply(i))
                  : ClientNamespacedWriteModel.deleteOne(collection, key));
    }
    try (var session = client.startSession()) {
      writes.stream()
          .gather(Gatherers.windowFixed(layout == Layout.TRANSACTIONS ? 3 : 100))
          .forEach(some -> {
            var _ =
                layout == Layout.TRANSACTIONS
                    ? session.withTransaction(
                        () -> client.bulkWrite(session, some),
                        TransactionOptions.builder().writeConcern(WriteConcern.W1).build())
                    : client.bulkWrite(some);
          });
    }
  }
}
