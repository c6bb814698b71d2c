package dev.oxbow.ledger;

import dev.oxbow.bson.Doc;
import dev.oxbow.mongo.Commands;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * The users and roles that a job has created on the target, each with a digest of what was last
 * written.
 */
public record AccountRecords(Ledger ledger) {
  public Map<String, String> digests() {
    var digests = new HashMap<String, String>();
    ledger.forEach(
        Ledger.ACCOUNTS,
        ledger.ofJob(),
        record -> digests.put(record.text("account"), record.text("digest")));
    return digests;
  }

  public void save(String account, String digest) {
    Doc record = ledger.ofJob().put("account", account).put("digest", digest).build();
    ledger.run(
        Commands.durable(
            Commands.update(
                Ledger.ACCOUNTS,
                List.of(
                    Commands.statement(ledger.marker(account).build(), record)
                        .put("upsert", true)
                        .build()))));
  }

  public void forget(String account) {
    ledger.run(Commands.durable(Commands.delete(Ledger.ACCOUNTS, ledger.marker(account).build())));
  }
}
