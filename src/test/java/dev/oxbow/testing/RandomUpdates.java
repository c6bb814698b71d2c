package dev.oxbow.testing;

import com.mongodb.client.model.DeleteOneModel;
import com.mongodb.client.model.ReplaceOneModel;
import com.mongodb.client.model.ReplaceOptions;
import com.mongodb.client.model.UpdateOneModel;
import com.mongodb.client.model.WriteModel;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonBoolean;
import org.bson.BsonDateTime;
import org.bson.BsonDecimal128;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonNull;
import org.bson.BsonRegularExpression;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.types.Decimal128;

/**
 * Seeded writes of every operator and pipeline form, on few names so that they meet. The server
 * refuses some.
 */
public final class RandomUpdates {
  private static final List<String> NAMES = List.of("a", "b", "l", "s", "0", "1", "10", "é");

  private final Random random;
  private final int keys;

  public RandomUpdates(long seed, int keys) {
    this.random = new Random(seed);
    this.keys = keys;
  }

  /** The padding keeps a diff smaller than the document, or the server would log the whole one. */
  public BsonDocument document(int id) {
    BsonDocument document =
        new BsonDocument("_id", new BsonInt32(id)).append("pad", new BsonString("x".repeat(400)));
    document.putAll(object(3));
    return document;
  }

  public List<WriteModel<BsonDocument>> writes(int count) {
    return IntStream.range(0, count).mapToObj(_ -> write()).toList();
  }

  private WriteModel<BsonDocument> write() {
    int id = random.nextInt(keys);
    var filter = new BsonDocument("_id", new BsonInt32(id));
    int kind = random.nextInt(100);
    if (kind < 2) {
      return new DeleteOneModel<>(filter);
    } else if (kind < 10) {
      return new ReplaceOneModel<>(filter, document(id), new ReplaceOptions().upsert(true));
    } else if (kind < 35) {
      return new UpdateOneModel<>(filter, List.of(stage(), stage()));
    }
    BsonDocument update = operator();
    if (random.nextBoolean()) {
      update.putAll(operator());
    }
    return new UpdateOneModel<>(filter, update);
  }

  private BsonDocument operator() {
    return switch (random.nextInt(12)) {
      case 0, 1 -> on("$set", value(2));
      case 2 ->
          new BsonDocument("$set", new BsonDocument(path(), value(1)).append(path(), value(1)));
      case 3 -> on("$unset", BsonBoolean.TRUE);
      case 4 -> on("$inc", new BsonInt64(random.nextInt(5)));
      case 5 -> on("$rename", new BsonString(path()));
      case 6 -> on("$push", value(1));
      case 7 ->
          on(
              "$push",
              new BsonDocument("$each", array(1))
                  .append("$position", new BsonInt32(random.nextInt(3)))
                  .append("$slice", new BsonInt32(random.nextInt(9) - 4)));
      case 8 -> on("$pop", new BsonInt32(random.nextBoolean() ? 1 : -1));
      case 9 -> on("$addToSet", value(1));
      case 10 -> on("$pull", BsonDocument.parse("{$type: 'number'}"));
      default -> new BsonDocument("$set", new BsonDocument(name() + ".$[]", value(1)));
    };
  }

  private BsonDocument stage() {
    String name = name();
    String array = "{$cond: [{$isArray: '$%s'}, '$%s', []]}".formatted(name, name);
    return switch (random.nextInt(7)) {
      case 0 -> on("$set", new BsonDocument("$literal", value(2)));
      case 1 -> new BsonDocument("$unset", new BsonString(path()));
      case 2 ->
          BsonDocument.parse(
              "{$set: {'%s': {$slice: [%s, %d]}}}".formatted(name, array, random.nextInt(4)));
      case 3 ->
          BsonDocument.parse(
              "{$set: {'%s': {$concatArrays: [%s, [null, 1]]}}}".formatted(name, array));
      case 4 -> BsonDocument.parse("{$set: {'%s': '$%s'}}".formatted(name, name()));
      case 5 ->
          BsonDocument.parse(
              "{$replaceWith: {$mergeObjects: [{_id: '$_id', pad: '$pad', '%s': '$%s'}, '$$ROOT']}}"
                  .formatted(name, name));
      default ->
          BsonDocument.parse(
              "{$replaceWith: {$setField: {field: {$literal: '%s'}, input: '$$ROOT', value: %d}}}"
                  .formatted(random.nextBoolean() ? "dotted.name" : "$dollar", random.nextInt(9)));
    };
  }

  private BsonDocument on(String operator, BsonValue argument) {
    return new BsonDocument(operator, new BsonDocument(path(), argument));
  }

  private String name() {
    return NAMES.get(random.nextInt(NAMES.size()));
  }

  private String path() {
    return random.nextInt(5) < 3 ? name() : name() + "." + path();
  }

  private BsonValue value(int depth) {
    return switch (random.nextInt(depth > 0 ? 18 : 9)) {
      case 0 -> new BsonInt32(random.nextInt(10));
      case 1 -> new BsonInt64(random.nextInt(10));
      case 2 -> new BsonDouble(random.nextInt(10) / 2.0);
      case 3 -> new BsonDecimal128(new Decimal128(random.nextInt(10)));
      case 4 -> new BsonString("text".repeat(random.nextInt(12)));
      case 5 -> BsonNull.VALUE;
      case 6 -> new BsonDateTime(random.nextLong());
      case 7 -> new BsonBinary(new byte[random.nextInt(20)]);
      case 8 -> new BsonRegularExpression("^a", "i");
      case 9, 10, 11, 12 -> object(depth - 1);
      default -> array(depth - 1);
    };
  }

  private BsonDocument object(int depth) {
    var object = new BsonDocument();
    for (int i = random.nextInt(7); i > 0; i--) {
      object.put(name(), value(depth));
    }
    return object;
  }

  private BsonArray array(int depth) {
    return new BsonArray(
        IntStream.range(0, random.nextInt(7)).mapToObj(_ -> value(depth)).toList());
  }
}
