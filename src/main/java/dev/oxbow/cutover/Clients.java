package dev.oxbow.cutover;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.bson.Sha256;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.select.Selection;
import java.nio.charset.StandardCharsets;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.bson.BsonBinary;
import org.bson.BsonDocument;

/** Who is at work on a deployment, as far as it shows that to this user. */
public record Clients(Deployment deployment, Selection selection) {
  private static final int MOST_NAMED = 5;

  /** Transactions and writes that have begun, and may yet commit. */
  public Set<String> unfinished() {
    var unfinished = new HashSet<String>();
    for (Doc operation :
        operations(
            "{$or: [{transaction: {$exists: true}}, {active: true, 'locks.Global': {$in: ['w',"
                + " 'W']}}]}")) {
      if (operation.has("transaction")) {
        unfinished.add(
            operation.child("lsid")
                + "/"
                + operation.child("transaction").child("parameters").number("txnNumber"));
      } else if (operation.has("opid") && isSelected(operation)) {
        unfinished.add(operation.get("opid").asKey().toString());
      }
    }
    return unfinished;
  }

  /** A collection with an index build, which a fence would abort. */
  public Optional<String> building() {
    return operations("{'command.createIndexes': {$exists: true}}").stream()
        .filter(this::isSelected)
        .map(operation -> operation.text("ns"))
        .findAny();
  }

  private boolean isSelected(Doc operation) {
    Namespace name = Namespace.parse(operation.text("ns"));
    return name.collection().equals("$cmd")
        ? selection.reaches(name.database())
        : selection.contains(name.visible());
  }

  /**
   * The applications that are connected as one of the writers, or all of them where those are
   * unknown.
   */
  public String behind(Writes writes) {
    List<String> clients =
        operations(
                "{client: {$exists: true}, 'clientMetadata.driver.name': {$exists: true, $not:"
                    + " /^(NetworkInterface|MongoDB Internal)/}}")
            .stream()
            .filter(connection ->
                writes.users().isEmpty() || writes.users().contains(digest(userOf(connection))))
            .map(connection ->
                (connection.has("appName") ? connection.text("appName") : "an unnamed application")
                    + " at "
                    + connection.text("client").replaceFirst(":\\d+$", "")
                    + (userOf(connection).isEmpty() ? "" : " as " + userOf(connection)))
            .distinct()
            .sorted()
            .limit(MOST_NAMED)
            .toList();
    return clients.isEmpty() ? "" : "; connected: " + String.join(", ", clients);
  }

  private static String userOf(Doc connection) {
    return connection.docs("effectiveUsers").stream()
        .map(user -> user.text("user") + "@" + user.text("db"))
        .findFirst()
        .orElse("");
  }

  /** As a session's id holds it. */
  private static Key digest(String user) {
    return Doc.of(
            new BsonDocument(
                "_id",
                new BsonBinary(Sha256.newDigest().digest(user.getBytes(StandardCharsets.UTF_8)))))
        .id();
  }

  private List<Doc> operations(String filter) {
    List<Doc> pipeline =
        List.of(
            Doc.json("{$currentOp: {allUsers: true, idleConnections: true, idleSessions: true}}"),
            Doc.json("{$match: {appName: {$ne: 'oxbow'}}}"),
            Doc.builder().put("$match", Doc.json(filter)).build(),
            Doc.json(
                "{$project: {opid: 1, ns: 1, lsid: 1, transaction: 1, client: 1, appName: 1,"
                    + " effectiveUsers: 1}}"));
    try {
      return deployment
          .runOnPrimary(
              "admin",
              Doc.builder()
                  .put("aggregate", 1)
                  .putDocs("pipeline", pipeline)
                  .put("cursor", Doc.json("{batchSize: 100000}"))
                  .build())
          .child("cursor")
          .docs("firstBatch");
    } catch (ServerError failed) {
      if (!failed.isForbidden()) {
        throw failed;
      }
      return List.of();
    }
  }
}
