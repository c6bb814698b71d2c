package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Position;
import dev.oxbow.fold.Write.Kind;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/** A replica set's oplog, read directly. */
final class Oplog extends Feed {
  private static final Duration LONGEST_SILENCE = Duration.ofSeconds(10);
  private static final String DATABASE = "local";
  private static final Doc TIMES = Doc.json("{ts: 1, wall: 1}");

  Oplog(Deployment source) {
    super(source);
  }

  @Override
  public Kind kind() {
    return Kind.OPLOG;
  }

  boolean isReadable() {
    try {
      return timestamp(find()).isPresent();
    } catch (ServerError failed) {
      if (!failed.isForbidden()) {
        throw failed;
      }
      return false;
    }
  }

  /** The last entry that the member has written, whether or not a majority has it yet. */
  long lastEntry() {
    return timestamp(find().put("sort", Doc.json("{$natural: -1}"))).orElseThrow();
  }

  @Override
  public long newest() {
    // Earlier reads may have gone to a member that was further ahead.
    return source.server().secondary()
        ? Math.max(lastEntry(), source.latestOperation())
        : lastEntry();
  }

  @Override
  public Optional<Long> oldest() {
    return timestamp(find());
  }

  @Override
  public Optional<Position> before(long timestamp) {
    return timestamp(where("$gte", timestamp)).map(Position::before);
  }

  @Override
  public Duration lagOf(Position position) {
    DocBuilder next =
        where(position.covers(position.timestamp()) ? "$gt" : "$gte", position.timestamp());
    Optional<Instant> oldestUnseen =
        source
            .findOne(DATABASE, next.put("projection", TIMES).build())
            .map(entry -> Instant.ofEpochMilli(entry.get("wall").asLong()));
    if (oldestUnseen.isPresent()
        && oldestUnseen
            .get()
            .isAfter(Position.timeOf(position.timestamp()).plus(LONGEST_SILENCE))) {
      // The entry that came next may be only in the trail by now.
      oldestUnseen =
          oldest()
              .filter(first -> first > position.timestamp())
              .map(_ -> Optional.of(Position.timeOf(position.timestamp())))
              .orElse(oldestUnseen);
    }
    if (oldestUnseen.isEmpty()
        && source.server().secondary()
        && members().stream()
            .map(member -> member.child("optime").find("ts"))
            .anyMatch(ts -> ts != null && !position.covers(ts.asLong()))) {
      oldestUnseen = Optional.of(Position.timeOf(position.timestamp()));
    }
    return oldestUnseen
        .map(written -> Duration.between(written, now()))
        .filter(Duration::isPositive)
        .orElse(Duration.ZERO);
  }

  @Override
  public boolean hasHistoryFrom(long timestamp) {
    if (source.server().secondary() && lastEntry() < timestamp) {
      throw new Setback("the secondary that is read has not yet reached the checkpoint");
    }
    return entry(timestamp, TIMES).isPresent();
  }

  @Override
  public long committed() {
    long last = lastEntry();
    var _ = timestamp(find().put("readConcern", source.server().majorityAfter(last)));
    return last;
  }

  /** An entry that is known to be majority-committed. */
  Doc entryAt(long timestamp) {
    return entry(timestamp, Doc.EMPTY).orElseThrow(() -> lost(timestamp));
  }

  /** Old servers seek in the oplog only for a lower bound. */
  private Optional<Doc> entry(long timestamp, Doc projection) {
    return source
        .findOne(DATABASE, where("$gte", timestamp).put("projection", projection).build())
        .filter(entry -> entry.get("ts").asLong() == timestamp);
  }

  @Override
  void forEachCommand(long from, long through, Consumer<Operation> action) {
    Doc commands =
        Doc.json("{op: 'c', $or: [{'o.applyOps': {$exists: false}}, {'o.applyOps.op': 'c'}]}");
    forEachBetween(
        from,
        through,
        commands,
        entry -> {
          boolean packed = entry.command().equals("applyOps");
          (packed ? Unpacker.commandsIn(entry.body()) : List.of(entry)).forEach(action);
        });
  }

  void forEachViewChange(long from, long through, Consumer<Operation> action) {
    forEachBetween(from, through, Doc.json("{ns: /^[^.]*[.]system[.]views$/}"), action);
  }

  private void forEachBetween(long from, long through, Doc filter, Consumer<Operation> action) {
    Doc find =
        seeking()
            .begin("filter")
            .begin("ts")
            .putTimestamp("$gte", from)
            .putTimestamp("$lte", through)
            .end()
            .addAll(filter)
            .build();
    source.forEach(DATABASE, find, entry -> action.accept(Operation.of(entry)));
  }

  @Override
  void follow(Position start, Follower follower) throws InterruptedException {
    long first = start.timestamp();
    requireHistoryFrom(first);
    var unpacker = new Unpacker(this, follower);
    Doc find =
        where("$gte", first)
            .put("tailable", true)
            .put("awaitData", true)
            .put("batchSize", Integer.MAX_VALUE)
            .put("readConcern", source.server().majorityAfter(first))
            .build();
    try (Session session = source.openSession();
        Cursor tail = session.open(DATABASE, find)) {
      List<Doc> entries = tail.next();
      if (!entries.isEmpty() && entries.getFirst().get("ts").asLong() != first) {
        throw lost(first);
      }
      for (boolean opened = !entries.isEmpty();
          opened && !tail.isExhausted();
          entries = tail.next(WAIT_FOR_MORE)) {
        if (!deliver(entries, start, unpacker, follower)) {
          return;
        }
        entries = List.of();
        if (!follower.rest()) {
          return;
        }
      }
      throw new Setback("the source closed the oplog cursor");
    }
  }

  private static boolean deliver(
      List<Doc> entries, Position start, Unpacker unpacker, Follower follower)
      throws InterruptedException {
    for (Doc raw : entries) {
      Operation entry = Operation.of(raw);
      if (!start.covers(entry.timestamp())) {
        if (!follower.reach(entry.timestamp())) {
          return false;
        }
        follower.open(raw);
        unpacker.unpack(entry);
        follower.pass(entry.timestamp());
      }
    }
    return true;
  }

  private Optional<Long> timestamp(DocBuilder find) {
    return source
        .findOne(DATABASE, find.put("projection", TIMES).build())
        .map(entry -> entry.get("ts").asLong());
  }

  private static DocBuilder find() {
    return Doc.builder().put("find", "oplog.rs");
  }

  private DocBuilder seeking() {
    return source.server().isAtLeast(Release.V4_4) ? find() : find().put("oplogReplay", true);
  }

  private DocBuilder where(String comparison, long timestamp) {
    return seeking().begin("filter").begin("ts").putTimestamp(comparison, timestamp).end().end();
  }
}
