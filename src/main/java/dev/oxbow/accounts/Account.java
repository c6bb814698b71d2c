package dev.oxbow.accounts;

import dev.oxbow.bson.Doc;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.bson.BsonValue;

/** A user or a role, as {@code admin.system.users} or {@code admin.system.roles} stores it. */
record Account(Kind kind, Doc stored) {
  /** Roles come first, since users hold them. */
  enum Kind {
    ROLE("role", "system.roles"),
    USER("user", "system.users");

    final String word;
    final String collection;

    Kind(String word, String collection) {
      this.word = word;
      this.collection = collection;
    }
  }

  static List<Account> allOn(Deployment deployment) {
    Doc committed = deployment.server().isStandalone() ? null : Doc.json("{level: 'majority'}");
    return Stream.of(Kind.values())
        .flatMap(kind ->
            deployment
                .list(
                    "admin",
                    Commands.find(kind.collection, Doc.EMPTY).put("readConcern", committed).build())
                .stream()
                .map(stored -> new Account(kind, stored)))
        .toList();
  }

  /** Such as "user shop.clerk". */
  String label() {
    return kind.word + " " + database() + "." + stored.text(kind.word);
  }

  /** The labels of the users that a connection is logged in as. */
  static Set<String> loginOf(Deployment deployment) {
    return deployment
        .run("admin", Doc.json("{connectionStatus: 1}"))
        .child("authInfo")
        .docs("authenticatedUsers")
        .stream()
        .map(user -> new Account(Kind.USER, user).label())
        .collect(Collectors.toSet());
  }

  /** Only their names, since one of them holds the credentials. */
  List<String> fieldsThatDiffer(Account other) {
    return Stream.of(
            "credentials", "roles", "privileges", "authenticationRestrictions", "customData")
        .filter(field -> !partsOf(stored.child(field)).equals(partsOf(other.stored.child(field))))
        .toList();
  }

  /** Roles and privileges are listed in no set order. */
  private static Set<BsonValue> partsOf(Doc container) {
    return Set.copyOf(container.toBson().values());
  }

  String database() {
    return stored.text("db");
  }

  /** Shows a change, and gives away nothing of the credentials. */
  String digest() {
    return UUID.nameUUIDFromBytes(stored.toByteArray()).toString();
  }
}
