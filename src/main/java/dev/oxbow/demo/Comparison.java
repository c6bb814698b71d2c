package dev.oxbow.demo;

import com.mongodb.client.MongoDatabase;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import org.bson.Document;

/**
 * Has each server hash its own copy of a database, which is how replica set members are compared
 * too.
 */
record Comparison(List<String> lines, boolean equal) {
  static Comparison of(MongoDatabase source, MongoDatabase target) {
    Document sourceHashes = hashes(source);
    Document targetHashes = hashes(target);
    Set<String> names = new TreeSet<>(sourceHashes.keySet());
    names.addAll(targetHashes.keySet());
    var lines = new ArrayList<String>();
    boolean allEqual = true;
    for (String name : names) {
      Set<Document> indexes = indexes(source, name);
      boolean equal =
          Objects.equals(sourceHashes.get(name), targetHashes.get(name))
              && indexes.equals(indexes(target, name));
      allEqual &= equal;
      lines.add(
          String.format(
              Locale.ROOT,
              "  %-15s %,7d documents, %d indexes   source %.12s  target %.12s  %s",
              source.getName() + "." + name,
              target.getCollection(name).countDocuments(),
              indexes.size(),
              sourceHashes.get(name),
              targetHashes.get(name),
              equal ? "equal" : "DIFFERENT"));
    }
    return new Comparison(lines, allEqual);
  }

  private static Document hashes(MongoDatabase database) {
    return database.runCommand(new Document("dbHash", 1)).get("collections", Document.class);
  }

  private static Set<Document> indexes(MongoDatabase database, String collection) {
    return database.getCollection(collection).listIndexes().into(new HashSet<>());
  }
}
