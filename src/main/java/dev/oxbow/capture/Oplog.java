package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Session;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;

/** Queries on a replica set's oplog. */
public final class Oplog {
  private static final String DATABASE = "local";
  private static final Doc TIMES = Doc.json("{ts: 1, wall: 1}");

  private final Deployment source;

  public Oplog(Deployment source) {
    this.source = source;
  }

  /** The last entry that the primary has written, whether or not a majority has it yet. */
  public long newest() {
    return timestamp(find().put("sort", Doc.json("{$natural: -1}"))).orElseThrow();
  }

  public long oldest() {
    return timestamp(find()).orElseThrow();
  }

  /** The first entry at or after a time. */
  public Optional<Long> firstFrom(long timestamp) {
    return timestamp(where("$gte", timestamp));
  }

  /**
   * How long ago, by the source's own clock, it made the first write that lies beyond a position.
   */
  public Duration lagOf(Position position) {
    DocBuilder next =
        where(position.covers(position.timestamp()) ? "$gt" : "$gte", position.timestamp());
    return source
        .findOne(DATABASE, next.put("projection", TIMES).build())
        .map(entry -> source.hello().get("localTime").asLong() - entry.get("wall").asLong())
        .map(millis -> Duration.ofMillis(Math.max(0, millis)))
        .orElse(Duration.ZERO);
  }

  /** Halts unless the history from this entry on is whole. */
  public void requireHistoryFrom(long timestamp) {
    if (timestamp(where("$eq", timestamp)).isEmpty()) {
      throw lost(timestamp);
    }
  }

  Halt lost(long timestamp) {
    long oldest = oldest();
    String cause =
        oldest > timestamp
            ? "its oplog now starts at " + Position.describe(oldest)
            : "the source has gone back in time, as after a restore";
    return new Halt(
        "The source no longer has the history from "
            + Position.describe(timestamp)
            + ": "
            + cause
            + ". Going on would miss writes, so the target is left as it is. "
            + "Enlarge the oplog (replSetResizeOplog), then start over with `oxbow reset`.");
  }

  /** Returns once a majority has everything up to this time. */
  void awaitMajority(long timestamp) {
    var _ = timestamp(find().put("readConcern", Deployment.readAfter("majority", timestamp)));
  }

  /** An entry that is known to be majority-committed. */
  Doc entryAt(long timestamp) {
    return source
        .findOne(DATABASE, where("$eq", timestamp).build())
        .orElseThrow(() -> lost(timestamp));
  }

  /** The command entries between two times, both included, but for batches that hold no command. */
  void forEachCommand(long from, long through, Consumer<Doc> action) {
    Doc commands =
        Doc.json("{op: 'c', $or: [{'o.applyOps': {$exists: false}}, {'o.applyOps.op': 'c'}]}");
    forEachBetween(from, through, commands, action);
  }

  void forEachViewDefined(long from, long through, Consumer<Namespace> action) {
    Doc definitions = Doc.json("{op: 'i', ns: /^[^.]*[.]system[.]views$/}");
    forEachBetween(
        from,
        through,
        definitions,
        entry -> action.accept(Namespace.parse(entry.child("o").get("_id").asString())));
  }

  private void forEachBetween(long from, long through, Doc filter, Consumer<Doc> action) {
    Doc find =
        find()
            .begin("filter")
            .begin("ts")
            .putTimestamp("$gte", from)
            .putTimestamp("$lte", through)
            .end()
            .addAll(filter)
            .build();
    source.forEach(DATABASE, find, action);
  }

  /** Follows the majority-committed entries, starting with the one at this time. */
  Cursor tail(Session session, long timestamp) {
    return session.open(
        DATABASE,
        where("$gte", timestamp)
            .put("tailable", true)
            .put("awaitData", true)
            .put("batchSize", Integer.MAX_VALUE)
            .put("readConcern", Deployment.readAfter("majority", timestamp))
            .build());
  }

  private Optional<Long> timestamp(DocBuilder find) {
    return source
        .findOne(DATABASE, find.put("projection", TIMES).build())
        .map(entry -> entry.get("ts").asLong());
  }

  private static DocBuilder find() {
    return Doc.builder().put("find", "oplog.rs");
  }

  private static DocBuilder where(String comparison, long timestamp) {
    return find().begin("filter").begin("ts").putTimestamp(comparison, timestamp).end().end();
  }
}
