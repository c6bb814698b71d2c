package dev.oxbow.accounts;

import dev.oxbow.bson.Doc;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;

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

  String database() {
    return stored.text("db");
  }

  /** Shows a change, and gives away nothing of the credentials. */
  String digest() {
    return UUID.nameUUIDFromBytes(stored.toByteArray()).toString();
  }
}
