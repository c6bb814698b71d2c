package dev.oxbow.twoway;

import dev.oxbow.bson.Key;
import dev.oxbow.capture.Scratch;
import dev.oxbow.flow.Namespace;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.jspecify.annotations.Nullable;

/**
 * The keys that one side's applications have written and the other side has not been given, on
 * disk. The side's history is the lasting record of them, and they are read from it again at every
 * start.
 */
final class Unshipped implements AutoCloseable {
  private final Path file;
  private final MVStore store;

  /** Each value is the time of the key's last write, and the timestamp of its first. */
  private final Map<Namespace, MVMap<String, long[]>> collections = new HashMap<>();

  Unshipped(Path file) {
    this.file = file;
    store = Scratch.open(file);
  }

  /**
   * @param timestamp the history is needed from here on, until the key is shipped
   */
  void add(Namespace name, Key key, long millis, long timestamp) {
    collections
        .computeIfAbsent(name, _ -> store.openMap(UUID.randomUUID().toString()))
        .merge(
            key.exactText(),
            new long[] {millis, timestamp},
            (old, _) -> new long[] {Math.max(old[0], millis), Math.min(old[1], timestamp)});
  }

  /** When the key was last written, in milliseconds; zero if it is not waiting. */
  long writtenAt(Namespace name, Key key) {
    MVMap<String, long[]> keys = collections.get(name);
    long[] times = keys == null ? null : keys.get(key.exactText());
    return times == null ? 0 : times[0];
  }

  void remove(Namespace name, Key key) {
    MVMap<String, long[]> keys = collections.get(name);
    if (keys != null) {
      keys.remove(key.exactText());
    }
  }

  void drop(Namespace name) {
    MVMap<String, long[]> keys = collections.remove(name);
    if (keys != null) {
      store.removeMap(keys);
    }
  }

  void rename(Namespace from, Namespace to) {
    drop(to);
    MVMap<String, long[]> keys = collections.remove(from);
    if (keys != null) {
      collections.put(to, keys);
    }
  }

  List<Namespace> names() {
    return collections.entrySet().stream()
        .filter(entry -> !entry.getValue().isEmpty())
        .map(Map.Entry::getKey)
        .toList();
  }

  /** The next keys of a collection, in a fixed order. */
  List<Key> after(Namespace name, @Nullable Key last, int most) {
    var page = new ArrayList<Key>();
    MVMap<String, long[]> keys = collections.get(name);
    if (keys != null) {
      for (Iterator<String> next = keys.keyIterator(last == null ? "" : last.exactText() + "\0");
          next.hasNext() && page.size() < most; ) {
        page.add(Key.fromExactText(next.next()));
      }
    }
    return page;
  }

  long count() {
    return collections.values().stream().mapToLong(MVMap::sizeAsLong).sum();
  }

  /** The timestamp of the oldest write that is waiting, or the greatest one. */
  long oldest() {
    return collections.values().stream()
        .flatMap(keys -> keys.values().stream())
        .mapToLong(times -> times[1])
        .min()
        .orElse(Long.MAX_VALUE);
  }

  @Override
  public void close() {
    store.closeImmediately();
    Scratch.delete(file);
  }
}
