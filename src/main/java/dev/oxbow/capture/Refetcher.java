package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.capture.SourceModel.Tracked;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Supplier;

/** Reads dirty keys from the source, each batch at one known cluster time where the source can. */
final class Refetcher {
  private static final int MOST_KEYS = 10_000;

  /**
   * What the source held. The changes that delete come first, as a key may equal a document's id.
   *
   * @param blurred whether each document may be from any time up to the timestamp
   * @param finishedAt no change that it shows is logged later than this
   */
  record Read(
      UUID collection,
      long timestamp,
      boolean blurred,
      long finishedAt,
      List<Change.Refetched> results,
      int bytes) {}

  private record Reply(List<Doc> found, boolean exhausted, long timestamp, long finishedAt) {}

  private final Feed feed;
  private final Deployment source;
  private final Survey survey;
  private final Throttle throttle;
  private int keysPerRead = MOST_KEYS;
  private long documentBytes = 1;

  Refetcher(Feed feed, Survey survey, Throttle throttle) {
    this.feed = feed;
    this.source = feed.source;
    this.survey = survey;
    this.throttle = throttle;
  }

  boolean mayRead() {
    return throttle.isFree();
  }

  /** As many keys as are likely to fit one reply. */
  int keysPerRead() {
    return (int) Math.min(keysPerRead, throttle.mostAtOnce(documentBytes));
  }

  /**
   * Reads at the stream's own position if it may, so that nothing has to wait. Returns nothing if
   * the collection is gone. With large documents, the read covers only some of the keys.
   */
  Optional<Read> read(Tracked tracked, List<Key> keys, Position position, long notBefore) {
    CollectionSpec spec = tracked.spec;
    Namespace name = spec.storage(spec.sourceName());
    Doc filter = tracked.reshaper.filterFor(keys);
    boolean byUuid = feed.readsByUuid(spec);
    Optional<Reply> reply =
        Catalog.underCurrentName(
            name,
            collection ->
                fetch(
                    spec,
                    () ->
                        Commands.find(collection, filter)
                            .put("collectionUUID", byUuid ? spec.sourceUuid() : null)
                            .put("batchSize", Integer.MAX_VALUE),
                    position,
                    notBefore));
    if (reply.isEmpty() || (!byUuid && !stillHasItsName(tracked, position))) {
      return Optional.empty();
    }
    List<Doc> found = reply.get().found;
    // A further document with one of the keys would be on another shard.
    boolean complete =
        reply.get().exhausted || (found.size() == keys.size() && !source.server().isSharded());
    keysPerRead = complete ? Math.min(MOST_KEYS, keysPerRead * 2) : Math.max(1, found.size() / 2);
    int bytes = found.stream().mapToInt(Doc::size).sum();
    documentBytes = Math.max(1, bytes / Math.max(1, found.size()));
    var _ = throttle.charge(found.size(), bytes);
    return Optional.of(
        new Read(
            spec.id(),
            reply.get().timestamp,
            !hasSnapshots(spec),
            reply.get().finishedAt,
            results(tracked, keys, found, complete),
            bytes));
  }

  private boolean hasSnapshots(CollectionSpec spec) {
    Server server = source.server();
    boolean inTransactions =
        server.isAtLeast(Release.V4_2) && !server.isSharded() && !server.secondary();
    return !server.isStandalone()
        && (spec.takesTransactions() || spec.isTimeSeries())
        && (server.isAtLeast(Release.V5_0) || inTransactions);
  }

  private Reply fetch(
      CollectionSpec spec, Supplier<DocBuilder> find, Position position, long notBefore) {
    String database = spec.sourceName().database();
    if (!hasSnapshots(spec)) {
      Reply reply =
          run(database, find.get().put("readConcern", source.server().majorityAfter(notBefore)));
      long after = feed.newest();
      return new Reply(reply.found, reply.exhausted, after, after);
    }
    if (position.covers(notBefore)) {
      try {
        return at(position.timestamp(), database, find.get());
      } catch (ServerError failed) {
        if (!failed.isPastGone()) {
          throw failed;
        }
      }
    }
    return source.server().isAtLeast(Release.V5_0)
        ? run(database, find.get().put("readConcern", Deployment.readAfter("snapshot", notBefore)))
        : at(Math.max(notBefore, feed.newest()), database, find.get());
  }

  private Reply at(long timestamp, String database, DocBuilder find) {
    find.put("readConcern", Deployment.readAt(timestamp));
    if (source.server().isAtLeast(Release.V5_0)) {
      Reply reply = run(database, find);
      return new Reply(reply.found, reply.exhausted, timestamp, reply.finishedAt);
    }
    try (Session session = source.openSession()) {
      Doc cursor = session.readInTransaction(database, find).child("cursor");
      return new Reply(cursor.docs("firstBatch"), cursor.number("id") == 0, timestamp, timestamp);
    }
  }

  private Reply run(String database, DocBuilder find) {
    try (Session session = source.openSession();
        Cursor cursor = session.open(database, find.build())) {
      var found = new ArrayList<>(cursor.next());
      // A router's first batch can hold the documents of only some shards.
      for (long bytes = cursor.batchBytes();
          !cursor.isExhausted()
              && source.server().isSharded()
              && (bytes < Batches.MAX_BYTES || found.size() < 2);
          bytes += cursor.batchBytes()) {
        found.addAll(cursor.next());
      }
      return new Reply(found, cursor.isExhausted(), cursor.readTimestamp(), cursor.clusterTime());
    }
  }

  /**
   * A name that has another UUID was either given to another collection, which the stream will say,
   * or resharded. So the new UUID counts once the stream has passed the time at which it was seen.
   */
  private boolean stillHasItsName(Tracked tracked, Position position) {
    Map.Entry<UUID, Long> sighting = tracked.sighting;
    if (sighting != null && position.covers(sighting.getValue())) {
      tracked.liveUuid = sighting.getKey();
      tracked.sighting = null;
    }
    Optional<UUID> now = survey.uuidOf(tracked.spec.sourceName());
    if (now.isPresent() && !now.get().equals(tracked.liveUuid) && tracked.sighting == null) {
      tracked.sighting = Map.entry(now.get(), feed.newest());
    }
    return now.equals(Optional.of(tracked.liveUuid));
  }

  /** In the order of the keys, which a capped collection has to keep. */
  private static List<Change.Refetched> results(
      Tracked tracked, List<Key> keys, List<Doc> found, boolean complete) {
    UUID collection = tracked.spec.id();
    var documents = new LinkedHashMap<Key, Doc>();
    for (Doc original : found) {
      Doc document = tracked.reshaper.apply(original).detach();
      if (documents.put(document.id(), document) != null) {
        throw new Halt(
            "Two shards of the source each hold a document "
                + document.id()
                + " in "
                + tracked.spec.sourceName()
                + ", and the target can keep only one. Give one of them another _id, then run the"
                + " same command again.");
      }
    }
    var results = new ArrayList<Change.Refetched>();
    if (complete) {
      keys.stream()
          .filter(key -> !documents.containsKey(key))
          .forEach(key -> results.add(new Change.Refetched(collection, key, null)));
    }
    for (Key key : keys) {
      Doc document = documents.remove(key);
      if (document != null) {
        results.add(new Change.Refetched(collection, key, document));
      } else if (!complete && tracked.spec.isCapped() && !results.isEmpty()) {
        return results;
      }
    }
    documents.forEach(
        (key, document) -> results.add(new Change.Refetched(collection, key, document)));
    return results;
  }
}
