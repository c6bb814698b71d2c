package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

/**
 * What the reading side knows, sent down the flow so that it is stored together with the
 * checkpoint. A collection is consistent once it is {@link Copied} and every {@link Dirty} is
 * {@link Settled}.
 */
public sealed interface Marker extends Event {
  /** Nothing of interest happened up to this position. */
  record Passed() implements Marker {}

  /** The stream has reached the time at which it was told to end. */
  record Ended() implements Marker {}

  /** The stream cannot go past this position. It is a barrier, as DDL is. */
  record Halted(String message) implements Marker {}

  /** The flow has shown every collection and index that the source had at this time. */
  record Surveyed(long timestamp) implements Marker {}

  /** The target's version of these documents is unknown. It is always safe to call a key dirty. */
  record Dirty(UUID id, UUID collection, List<Key> keys) implements Marker {
    /** Stores the keys in groups that are small enough for one document each. */
    public static List<Dirty> of(UUID collection, Collection<Key> keys) {
      return Batches.split(keys, Key::size).stream()
          .map(group -> new Dirty(UUID.randomUUID(), collection, group))
          .toList();
    }

    public static Dirty fromDoc(Doc stored) {
      var keys = new ArrayList<Key>();
      stored.child("keys").forEach(key -> keys.add(key.asKey()));
      return new Dirty(stored.get("_id").asUuid(), stored.get("collection").asUuid(), keys);
    }

    public Doc toDoc() {
      return Doc.builder()
          .put("_id", id)
          .put("collection", collection)
          .putKeys("keys", keys)
          .build();
    }
  }

  /** Every key of one {@link Dirty} has been refetched. */
  record Settled(UUID id, UUID collection) implements Marker {}

  /** The copy is whole, and every change that it may have seen or missed has made its key dirty. */
  record Copied(UUID collection) implements Marker {}
}
