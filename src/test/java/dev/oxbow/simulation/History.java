package dev.oxbow.simulation;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Step;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.UUID;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonDouble;
import org.bson.BsonInt32;
import org.bson.BsonValue;

/**
 * A seeded source: its steps, and what it held after each. It works out its documents without the
 * product's code.
 */
final class History {

  private static final CollectionSpec UNIQUE =
      spec("unique", 41, List.of(Doc.json("{key: {u: 1}, name: 'u', unique: true}")));

  private static final int KEYS = 1200;
  private static final int UNIQUE_KEYS = 12;

  private record Effect(long timestamp, String collection, BsonValue id, BsonDocument document) {}

  final List<Step> steps = new ArrayList<>();
  private final List<Effect> effects = new ArrayList<>();
  private final Map<CollectionSpec, Map<Integer, BsonDocument>> now = new LinkedHashMap<>();
  private final List<CollectionSpec> plains;
  private final Random random;
  private long timestamp;
  private int operations;

  History(Random random, int transactions, int plainCollections) {
    this.random = random;
    plains =
        IntStream.rangeClosed(1, plainCollections)
            .mapToObj(number -> spec("plain" + number, 2 * number, List.of()))
            .toList();
    Stream.concat(plains.stream(), Stream.of(UNIQUE))
        .forEach(spec -> now.put(spec, new HashMap<>()));
    for (timestamp = 1; timestamp <= transactions; timestamp++) {
      operations = 0;
      for (int left = random.nextInt(10) == 0 ? 2 + random.nextInt(6) : 1; left > 0; left--) {
        if (random.nextInt(12) == 0) {
          changeUnique(random.nextInt(UNIQUE_KEYS));
        } else {
          changePlain(random.nextInt(random.nextInt(4) == 0 ? 10 : KEYS));
        }
      }
      steps.add(new Step(Position.after(timestamp), new Marker.Passed()));
    }
  }

  private static CollectionSpec spec(String collection, int number, List<Doc> indexes) {
    var name = new Namespace("model", collection);
    return new CollectionSpec(
        new UUID(0, number), new UUID(0, number), name, name, Doc.EMPTY, indexes, Doc.EMPTY);
  }

  List<CollectionSpec> collections() {
    return List.copyOf(now.keySet());
  }

  int changes() {
    return effects.size();
  }

  Map<BsonValue, BsonDocument> stateAt(long time, String collection) {
    var state = new HashMap<BsonValue, BsonDocument>();
    effects.stream()
        .takeWhile(effect -> effect.timestamp <= time)
        .filter(effect -> effect.collection.equals(collection))
        .forEach(effect -> state.compute(effect.id, (_, _) -> effect.document));
    return state;
  }

  private void changePlain(int key) {
    CollectionSpec plain = plains.get(key % plains.size());
    BsonDocument before = now.get(plain).get(key);
    var value = new BsonInt32(random.nextInt());
    String field = "f" + random.nextInt(3);
    int kind = random.nextInt(10);
    if (before == null) {
      // An id may come back under another type.
      insert(
          plain,
          key,
          new BsonDocument("_id", random.nextBoolean() ? new BsonInt32(key) : new BsonDouble(key)));
    } else if (kind < 2) {
      delete(plain, key);
    } else if (kind < 3) {
      BsonDocument after = new BsonDocument("_id", before.get("_id")).append(field, value);
      add(plain, key, after, new Change.Replace(plain.id(), Doc.of(after).id(), Doc.of(after)));
    } else if (before.containsKey(field) && kind < 6) {
      BsonDocument after = before.clone();
      after.remove(field);
      patch(plain, key, after, "d", new BsonDocument(field, BsonBoolean.FALSE));
    } else {
      patch(
          plain,
          key,
          before.clone().append(field, value),
          before.containsKey(field) ? "u" : "i",
          new BsonDocument(field, value));
    }
  }

  /** There are few more values than documents, so each is soon another's. */
  private void changeUnique(int key) {
    Map<Integer, BsonDocument> documents = now.get(UNIQUE);
    List<BsonInt32> free =
        IntStream.range(0, UNIQUE_KEYS + 2)
            .mapToObj(BsonInt32::new)
            .filter(value ->
                documents.values().stream().noneMatch(document -> document.get("u").equals(value)))
            .toList();
    BsonInt32 value = free.get(random.nextInt(free.size()));
    if (!documents.containsKey(key)) {
      insert(UNIQUE, key, new BsonDocument("_id", new BsonInt32(key)).append("u", value));
    } else if (random.nextInt(8) == 0) {
      delete(UNIQUE, key);
    } else {
      patch(
          UNIQUE,
          key,
          documents.get(key).clone().append("u", value),
          "u",
          new BsonDocument("u", value));
    }
  }

  private void insert(CollectionSpec spec, int key, BsonDocument document) {
    add(spec, key, document, new Change.Insert(spec.id(), Doc.of(document).id(), Doc.of(document)));
  }

  private void delete(CollectionSpec spec, int key) {
    add(spec, key, null, new Change.Delete(spec.id(), Doc.of(now.get(spec).get(key)).id()));
  }

  private void patch(
      CollectionSpec spec, int key, BsonDocument after, String section, BsonDocument fields) {
    add(
        spec,
        key,
        after,
        new Change.Delta(spec.id(), Doc.of(after).id(), Doc.of(new BsonDocument(section, fields))));
  }

  private void add(CollectionSpec spec, int key, BsonDocument after, Change change) {
    now.get(spec).compute(key, (_, _) -> after);
    effects.add(new Effect(timestamp, spec.namespace().collection(), new BsonDouble(key), after));
    steps.add(new Step(new Position(timestamp, ++operations), change));
  }
}
