package dev.oxbow.ledger;

import static dev.oxbow.flow.Namespace.OXBOW_DATABASE;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Batches;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Side;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Which source collection each document of a merged collection came from. A claim is stored before
 * its document.
 */
public final class Owners {
  private final Ledger ledger;
  private final UUID source;
  private final UUID target;

  public Owners(Ledger ledger, CollectionRecord record) {
    this.ledger = ledger;
    this.source = record.spec().id();
    this.target = Objects.requireNonNull(record.targetUuid());
  }

  /** Those of these keys that this source collection has claimed. */
  public Set<Key> own(Collection<Key> keys) {
    var own = new HashSet<Key>();
    for (List<Key> batch : Batches.split(keys, Key::size)) {
      ledger.forEach(Ledger.OWNERS, ownAmong(batch), claim -> own.add(keyOf(claim)));
    }
    return own;
  }

  /** Returns a key that another has claimed, if there is one. */
  public Optional<Key> claim(List<Key> keys) {
    List<Doc> claims =
        keys.stream()
            .map(key ->
                Doc.builder()
                    .put("_id", idOf(key))
                    .put("job", ledger.job())
                    .put("by", source)
                    .build())
            .toList();
    Doc reply =
        ledger
            .target()
            .attempt(OXBOW_DATABASE, Commands.durable(Commands.insert(Ledger.OWNERS, claims)));
    for (Doc error : reply.docs("writeErrors")) {
      if (error.number("code") != ServerError.DUPLICATE_KEY) {
        throw ServerError.of(Side.TARGET, "insert", error);
      }
      return Optional.of(keys.get(error.get("index").asInt()));
    }
    return Optional.empty();
  }

  public void release(Collection<Key> keys) {
    for (List<Key> batch : Batches.split(keys, Key::size)) {
      ledger.run(Commands.durable(Commands.delete(Ledger.OWNERS, ownAmong(batch).build())));
    }
  }

  public void forEachBatch(Consumer<List<Key>> action) {
    var batches = new Batches<Key>(Key::size, action);
    ledger.forEach(
        Ledger.OWNERS, Doc.builder().put("by", source), claim -> batches.add(keyOf(claim)));
    batches.flush();
  }

  private DocBuilder ownAmong(List<Key> keys) {
    return Doc.builder()
        .put("by", source)
        .begin("_id")
        .putDocs("$in", keys.stream().map(this::idOf).toList())
        .end();
  }

  private Doc idOf(Key key) {
    return Doc.builder().put("collection", target).put("key", key.toDoc().toBase64()).build();
  }

  private static Key keyOf(Doc claim) {
    return Doc.fromBase64(claim.child("_id").text("key")).id();
  }
}
