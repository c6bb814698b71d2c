package dev.oxbow.ledger;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Session;
import java.time.Instant;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The versions that a side's applications wrote and that a later write on the other side replaced.
 */
public record Conflicts(Deployment deployment, String job) {
  static final String TABLE = "conflicts";

  /** A document of the largest size fits into no other. */
  private static final int CHARACTERS_PER_PART = 4 << 20;

  /**
   * One such version.
   *
   * @param document the version that lost; null if that was a delete
   * @param lostAt when it was written
   * @param wonAt when the winner was
   */
  public record Conflict(
      Namespace name, Key key, @Nullable Doc document, Instant lostAt, Instant wonAt) {}

  public void createTable() {
    new Ledger(deployment, job).createTable(TABLE);
  }

  /** In the transaction that overwrites them. */
  public void add(Session session, List<Conflict> conflicts) {
    var batches =
        new Batches<Doc>(
            Doc::size,
            parts -> session.run(Namespace.OXBOW_DATABASE, Commands.insert(TABLE, parts).build()));
    for (Conflict conflict : conflicts) {
      String text =
          Doc.builder()
              .put("namespace", conflict.name.toString())
              .put("_id", conflict.key)
              .put("document", conflict.document)
              .put("lostAt", conflict.lostAt.toEpochMilli())
              .put("wonAt", conflict.wonAt.toEpochMilli())
              .build()
              .toBase64();
      UUID id = UUID.randomUUID();
      for (int from = 0; from < text.length(); from += CHARACTERS_PER_PART) {
        int to = Math.min(text.length(), from + CHARACTERS_PER_PART);
        batches.add(
            Doc.builder()
                .begin("_id")
                .put("at", conflict.wonAt.toEpochMilli())
                .put("conflict", id)
                .put("from", from)
                .end()
                .put("job", job)
                .put("format", JobRecord.FORMAT)
                .put("last", to == text.length())
                .put("part", text.substring(from, to))
                .build());
      }
    }
    batches.flush();
  }

  /** Oldest first. */
  public void forEach(Consumer<Conflict> action) {
    var text = new StringBuilder();
    deployment.forEach(
        Namespace.OXBOW_DATABASE,
        Commands.find(TABLE, Doc.builder().put("job", job).build())
            .put("sort", Doc.json("{_id: 1}"))
            .build(),
        part -> {
          text.append(part.text("part"));
          if (part.isTrue("last")) {
            Doc stored = Doc.fromBase64(text.toString());
            text.setLength(0);
            action.accept(
                new Conflict(
                    Namespace.parse(stored.text("namespace")),
                    stored.id(),
                    stored.has("document") ? stored.child("document") : null,
                    Instant.ofEpochMilli(stored.number("lostAt")),
                    Instant.ofEpochMilli(stored.number("wonAt"))));
          }
        });
  }
}
