package dev.oxbow.accounts;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.flow.Namespace;
import dev.oxbow.ledger.AccountRecords;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import java.util.List;
import java.util.Set;

/** Writes accounts to the target. */
public record AccountWriter(Deployment target) {
  /** UserNotFound and RoleNotFound. */
  private static final Set<Integer> GONE = Set.of(11, 31);

  /** Drops every account that a job has created. */
  public void dropAll(AccountRecords records) {
    records.digests().keySet().forEach(this::drop);
  }

  /** A role is empty at first, as those that it inherits may not exist yet. */
  void create(Account account) {
    switch (account.kind()) {
      case ROLE ->
          run(
              account.database(),
              Doc.builder()
                  .put("createRole", account.stored().text("role"))
                  .addAll(Doc.json("{privileges: [], roles: []}")));
      case USER ->
          run("admin", Commands.insert(account.kind().collection, List.of(account.stored())));
    }
  }

  /** No command takes a password's hash, so a user is written as a document. */
  void write(Account account) {
    Doc stored = account.stored();
    switch (account.kind()) {
      case ROLE ->
          run(
              account.database(),
              Doc.builder()
                  .put("updateRole", stored.text("role"))
                  .add(stored.get("privileges"))
                  .add(stored.get("roles"))
                  .putDocs(
                      "authenticationRestrictions", stored.docs("authenticationRestrictions")));
      case USER ->
          run("admin", Commands.update(account.kind().collection, stored.id().toDoc(), stored));
    }
  }

  void drop(String label) {
    Namespace name = Namespace.parse(label.substring(label.indexOf(' ') + 1));
    try {
      run(
          name.database(),
          Doc.builder().put(label.startsWith("user") ? "dropUser" : "dropRole", name.collection()));
    } catch (ServerError failed) {
      if (!GONE.contains(failed.code())) {
        throw failed;
      }
    }
  }

  private void run(String database, DocBuilder command) {
    target.run(database, Commands.durable(command));
  }
}
