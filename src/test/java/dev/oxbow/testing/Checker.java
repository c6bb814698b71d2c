package dev.oxbow.testing;

import com.mongodb.client.MongoCursor;
import com.mongodb.client.MongoDatabase;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;

/**
 * Compares two databases byte for byte. It uses the driver alone, and none of the product's code.
 */
public final class Checker {
  private static final int MOST_DIFFERENCES = 10;

  private Checker() {}

  /** In collections, options, indexes and documents. */
  public static List<String> differences(MongoDatabase source, MongoDatabase target) {
    var found = new ArrayList<String>();
    Map<String, Map<String, String>> options = options(source);
    compare("collections", options, options(target), found);
    for (String collection : options.keySet()) {
      // A view has nothing of its own, and a time series is compared by its buckets.
      if (options.get(collection).containsKey("viewOn")
          || options.containsKey("system.buckets." + collection)) {
        continue;
      }
      compare(
          "indexes of " + collection,
          indexes(source, collection),
          indexes(target, collection),
          found);
      found.addAll(documentDifferences(source, target, collection));
    }
    return found;
  }

  public static List<String> documentDifferences(
      MongoDatabase source, MongoDatabase target, String collection) {
    var found = new ArrayList<String>();
    try (var left = scan(source, collection);
        var right = scan(target, collection)) {
      while ((left.hasNext() || right.hasNext()) && found.size() < MOST_DIFFERENCES) {
        RawBsonDocument expected = left.hasNext() ? left.next() : null;
        RawBsonDocument actual = right.hasNext() ? right.next() : null;
        if (expected == null
            || actual == null
            || !expected.getByteBuffer().asNIO().equals(actual.getByteBuffer().asNIO())) {
          found.add(
              collection + ": source has " + excerpt(expected) + ", target has " + excerpt(actual));
        }
      }
    }
    return found;
  }

  /** A capped collection's order is part of its contents. */
  private static MongoCursor<RawBsonDocument> scan(MongoDatabase database, String collection) {
    BsonDocument line =
        database
            .listCollections(BsonDocument.class)
            .filter(new BsonDocument("name", new BsonString(collection)))
            .first();
    boolean capped = line != null && line.getDocument("options").containsKey("capped");
    return database
        .getCollection(collection, RawBsonDocument.class)
        .find()
        .sort(BsonDocument.parse(capped ? "{$natural: 1}" : "{_id: 1}"))
        .cursor();
  }

  private static Map<String, Map<String, String>> options(MongoDatabase database) {
    var options = new TreeMap<String, Map<String, String>>();
    for (BsonDocument line : database.listCollections(BsonDocument.class)) {
      options.put(line.getString("name").getValue(), settings(line.getDocument("options")));
    }
    options.remove("system.views");
    return options;
  }

  private static Map<String, Map<String, String>> indexes(
      MongoDatabase database, String collection) {
    var indexes = new TreeMap<String, Map<String, String>>();
    for (BsonDocument index : database.getCollection(collection).listIndexes(BsonDocument.class)) {
      indexes.put(index.getString("name").getValue(), settings(index));
    }
    return indexes;
  }

  /**
   * The order of the settings means nothing, but that within each, such as an index's key, does.
   */
  private static Map<String, String> settings(BsonDocument document) {
    var settings = new TreeMap<String, String>();
    for (Map.Entry<String, BsonValue> setting : document.entrySet()) {
      settings.put(setting.getKey(), new BsonDocument("is", setting.getValue()).toJson());
    }
    // Newer servers spell out what older ones leave unsaid.
    settings.remove("collation", "{\"is\": {\"locale\": \"simple\"}}");
    settings.remove("ns");
    return settings;
  }

  private static void compare(String what, Object source, Object target, List<String> found) {
    if (!Objects.equals(source, target)) {
      found.add(what + ": source has " + source + ", target has " + target);
    }
  }

  private static String excerpt(RawBsonDocument document) {
    String json = document == null ? "nothing" : document.toJson();
    return json.substring(0, Math.min(json.length(), 300));
  }
}
