package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Marker;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.type.ByteArrayDataType;
import org.h2.mvstore.type.LongDataType;
import org.jspecify.annotations.Nullable;

/**
 * The dirty keys, indexed on disk. The ledger holds the lasting record of them, and this file is
 * rebuilt from it at every start, so it never needs to survive a crash.
 */
final class DirtyKeys implements AutoCloseable {
  private static final byte[] PRESENT = {};

  /** One collection's dirty keys, and the groups in which the ledger holds them, oldest first. */
  private record Maps(MVMap<String, byte[]> keys, MVMap<Long, byte[]> groups) {}

  private final Path file;
  private final Map<UUID, Maps> collections = new LinkedHashMap<>();
  private @Nullable MVStore store;
  private long groupsAdded;

  DirtyKeys(Path file) {
    this.file = file;
  }

  /** Says whether the key was clean. A key that was must be put in a group. */
  boolean add(UUID collection, Key key) {
    return mapsOf(collection).keys.putIfAbsent(key.exactText(), PRESENT) == null;
  }

  /** Notes a group whose keys were just added. */
  void addGroup(Marker.Dirty group) {
    mapsOf(group.collection()).groups.put(groupsAdded++, group.toDoc().toByteArray());
  }

  void addWithKeys(Marker.Dirty group) {
    group.keys().forEach(key -> add(group.collection(), key));
    addGroup(group);
  }

  boolean contains(UUID collection, Key key) {
    Maps maps = collections.get(collection);
    return maps != null && maps.keys.containsKey(key.exactText());
  }

  long count(UUID collection) {
    Maps maps = collections.get(collection);
    return maps == null ? 0 : maps.keys.sizeAsLong();
  }

  void remove(UUID collection, Key key) {
    mapsOf(collection).keys.remove(key.exactText());
  }

  List<UUID> collections() {
    return List.copyOf(collections.keySet());
  }

  /** The keys that have been dirty the longest. */
  List<Key> oldest(UUID collection, int most) {
    var keys = new LinkedHashSet<Key>();
    long bytes = 0;
    for (byte[] group : mapsOf(collection).groups.values()) {
      for (Key key : Marker.Dirty.fromDoc(Doc.wrap(group)).keys()) {
        if (contains(collection, key) && keys.add(key)) {
          bytes += key.size();
          if (keys.size() == most || bytes > Batches.MAX_BYTES) {
            return List.copyOf(keys);
          }
        }
      }
    }
    return List.copyOf(keys);
  }

  /** Takes out the oldest groups, as far as none of their keys is still dirty. */
  List<Marker.Settled> takeSettled(UUID collection) {
    Maps maps = mapsOf(collection);
    var settled = new ArrayList<Marker.Settled>();
    for (Long oldest; (oldest = maps.groups.firstKey()) != null; ) {
      Marker.Dirty group =
          Marker.Dirty.fromDoc(Doc.wrap(Objects.requireNonNull(maps.groups.get(oldest))));
      if (group.keys().stream().anyMatch(key -> contains(collection, key))) {
        return settled;
      }
      maps.groups.remove(oldest);
      settled.add(new Marker.Settled(group.id(), collection));
    }
    if (maps.keys.isEmpty()) {
      forget(collection);
    }
    return settled;
  }

  void forget(UUID collection) {
    Maps maps = collections.remove(collection);
    if (maps != null) {
      store().removeMap(maps.keys);
      store().removeMap(maps.groups);
    }
  }

  private Maps mapsOf(UUID collection) {
    return collections.computeIfAbsent(
        collection,
        _ ->
            new Maps(
                Scratch.bytesIn(store(), "keys " + collection),
                store()
                    .openMap(
                        "groups " + collection,
                        new MVMap.Builder<Long, byte[]>()
                            .keyType(LongDataType.INSTANCE)
                            .valueType(ByteArrayDataType.INSTANCE))));
  }

  private MVStore store() {
    if (store == null) {
      store = Scratch.open(file);
    }
    return store;
  }

  @Override
  public void close() {
    if (store != null) {
      store.closeImmediately();
    }
    Scratch.delete(file);
  }
}
