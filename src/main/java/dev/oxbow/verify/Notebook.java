package dev.oxbow.verify;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.capture.Scratch;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Range;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SequencedMap;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.h2.mvstore.DataUtils;
import org.h2.mvstore.MVMap;
import org.h2.mvstore.MVStore;
import org.h2.mvstore.MVStoreException;
import org.jspecify.annotations.Nullable;

/**
 * A verification's state, on disk. It stands for one claim: within the finished ranges, every
 * document is equal but the suspects and those that either side has changed since the noted
 * positions. That one claim lets a pass resume, and lets the next one look only at what changed.
 */
final class Notebook implements AutoCloseable {
  private static final int FORMAT = 1;
  private static final String SUSPECTS = "suspects ";
  private static final String HEAD = "head";

  /** How far each side's history has been turned into suspects. */
  record Since(Position source, Position target) {}

  /**
   * How far a pair's scan has come.
   *
   * @param disorder a document that has another place in a capped collection
   */
  record Scan(List<Range> ranges, boolean done, @Nullable Key disorder) {
    static final Scan NONE = new Scan(List.of(), false, null);
  }

  private final MVStore store;
  private final MVMap<String, byte[]> head;
  private final MVMap<String, byte[]> scans;
  private final String terms;
  private final String sourceId;
  private final String targetId;

  Notebook(Path file, Sides sides) throws IOException {
    terms = sides.terms();
    sourceId = sides.sourceIdentity().id();
    targetId = sides.targetIdentity().id();
    store = open(file);
    head = map(HEAD);
    scans = map("scans");
    if (head().number("format") != FORMAT || !head().text("terms").equals(terms)) {
      clear();
    }
  }

  /** A damaged file costs only a new pass. */
  private static MVStore open(Path file) throws IOException {
    var builder = new MVStore.Builder().fileName(file.toString()).autoCommitDisabled();
    try {
      return builder.open();
    } catch (MVStoreException failed) {
      if (failed.getErrorCode() == DataUtils.ERROR_FILE_LOCKED) {
        throw new Refusal(
            "The same verification is running in another process. Wait for it to end.");
      }
      Files.deleteIfExists(file);
      return builder.open();
    }
  }

  synchronized void clear() {
    keepOnly(Set.of());
    head.clear();
  }

  private Doc head() {
    byte[] stored = head.get(HEAD);
    return stored == null ? Doc.EMPTY : Doc.wrap(stored);
  }

  synchronized Optional<Since> since() {
    Doc stored = head();
    return stored.isEmpty()
        ? Optional.empty()
        : Optional.of(
            new Since(
                Position.fromDoc(stored.child(sourceId)),
                Position.fromDoc(stored.child(targetId))));
  }

  synchronized String began() {
    return head().text("began");
  }

  synchronized void advance(Since since) {
    String began =
        head().has("began") ? began() : Instant.now().truncatedTo(ChronoUnit.SECONDS).toString();
    head.put(
        HEAD,
        Doc.builder()
            .put("format", FORMAT)
            .put("terms", terms)
            .put("began", began)
            .put(sourceId, since.source.toDoc())
            .put(targetId, since.target.toDoc())
            .build()
            .toByteArray());
  }

  synchronized Scan scanOf(Pair pair) {
    byte[] bytes = scans.get(pair.id());
    if (bytes == null) {
      return Scan.NONE;
    }
    Doc stored = Doc.wrap(bytes);
    return new Scan(
        stored.docs("ranges").stream().map(Range::fromDoc).toList(),
        stored.isTrue("done"),
        stored.has("_id") ? stored.id() : null);
  }

  synchronized boolean hasBegun(Pair pair) {
    return scans.containsKey(pair.id());
  }

  synchronized void change(Pair pair, UnaryOperator<Scan> change) {
    Scan scan = change.apply(scanOf(pair));
    scans.put(
        pair.id(),
        Doc.builder()
            .putDocs(
                "ranges", scan.done ? List.of() : scan.ranges.stream().map(Range::toDoc).toList())
            .put("done", scan.done)
            .put("_id", scan.disorder)
            .build()
            .toByteArray());
  }

  synchronized void forget(String pair) {
    scans.remove(pair);
    if (store.hasMap(SUSPECTS + pair)) {
      store.removeMap(map(SUSPECTS + pair));
    }
  }

  synchronized void keepOnly(Set<String> pairs) {
    List.copyOf(scans.keySet()).stream()
        .filter(pair -> !pairs.contains(pair))
        .forEach(this::forget);
  }

  synchronized void suspect(Pair pair, Collection<Key> keys) {
    keys.forEach(key -> note(pair, key, Doc.EMPTY));
  }

  /** Keeps a suspect, with what the last look at it showed. */
  synchronized void note(Pair pair, Key key, Doc seen) {
    map(SUSPECTS + pair.id()).put(key.exactText(), seen.toByteArray());
  }

  synchronized void acquit(Pair pair, Key key) {
    map(SUSPECTS + pair.id()).remove(key.exactText());
  }

  /** The next suspects with their notes, in a fixed order. */
  synchronized SequencedMap<Key, Doc> suspects(Pair pair, @Nullable Key after) {
    var page = new LinkedHashMap<Key, Doc>();
    if (store.hasMap(SUSPECTS + pair.id())) {
      var cursor = map(SUSPECTS + pair.id()).cursor(after == null ? "" : after.exactText() + "\0");
      for (long bytes = 0;
          cursor.hasNext() && page.size() < Batches.MAX_ITEMS && bytes < Batches.MAX_BYTES; ) {
        Key key = Key.fromExactText(cursor.next());
        page.put(key, Doc.wrap(cursor.getValue()));
        bytes += key.size();
      }
    }
    return page;
  }

  /** Shows all of a pair's suspects, page by page. The action may change them. */
  void forEachPage(Pair pair, Page action) throws InterruptedException {
    for (var page = suspects(pair, null);
        !page.isEmpty();
        page = suspects(pair, page.lastEntry().getKey())) {
      action.accept(page);
    }
  }

  /** Takes some suspects with their notes. */
  interface Page {
    void accept(Map<Key, Doc> suspects) throws InterruptedException;
  }

  synchronized void commit() {
    store.commit();
  }

  private MVMap<String, byte[]> map(String name) {
    return Scratch.bytesIn(store, name);
  }

  @Override
  public synchronized void close() {
    // An interrupt would close the file in the middle of the last write.
    boolean interrupted = Thread.interrupted();
    try {
      store.close();
    } finally {
      if (interrupted) {
        Thread.currentThread().interrupt();
      }
    }
  }
}
