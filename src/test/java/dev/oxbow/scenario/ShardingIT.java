package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Oxbow;
import dev.oxbow.testing.Sharded;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.Document;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Sharded sources and targets, with the balancer on. -Dsharded.version chooses their servers. */
class ShardingIT extends Workout {
  private static final String VERSION = System.getProperty("sharded.version", Cluster.VERSION);
  private static Sharded sharded;

  @BeforeAll
  static void startCluster() throws Exception {
    sharded = Sharded.start(VERSION, 2);
  }

  @AfterAll
  static void closeCluster() {
    sharded.close();
  }

  /** Keys below the middle are on s0, the others on s1. */
  private void shard(String collection, String field, int middle) {
    from = sharded.cluster();
    from.admin("{enableSharding: '%s', primaryShard: 's0'}".formatted(db));
    from.admin("{shardCollection: '%s.%s', key: {%s: 1}}".formatted(db, collection, field));
    from.admin("{split: '%s.%s', middle: {%s: %d}}".formatted(db, collection, field, middle));
    move(collection, field, middle, "s1");
  }

  private void move(String collection, String field, int value, String shard) {
    from.admin(
        "{moveChunk: '%s.%s', find: {%s: %d}, to: '%s', _waitForDelete: true}"
            .formatted(db, collection, field, value, shard));
  }

  private MongoCollection<BsonDocument> onShard(Sharded cluster, int shard, String collection) {
    return cluster
        .shards()
        .get(shard)
        .client
        .getDatabase(db)
        .getCollection(collection, BsonDocument.class);
  }

  private void transact(Consumer<ClientSession> writes) {
    try (var session = from.client.startSession()) {
      session.withTransaction(() -> {
        writes.accept(session);
        return true;
      });
    }
  }

  @Test
  void orphansChunkMovesKeyChangesAndTransactionsEndEqual() throws Exception {
    shard("c", "u", 1000);
    fill(source("c"), 2000, 100);
    fill(source("whole"), 20, 10);
    insert(source("c"), "{_id: 'no shard key'}");
    insert(onShard(sharded, 0, "c"), "{_id: 'orphan', u: 1500}");
    Oxbow.Running running;
    try (var _ =
        keepDoing(round ->
            transact(session -> {
              source("c")
                  .updateOne(
                      session,
                      json("{u: %d}".formatted(round % 50)),
                      json("{$push: {list: %d}}".formatted(round)));
              source("c")
                  .updateOne(
                      session,
                      json("{u: %d}".formatted(1000 + round % 50)),
                      json("{$push: {list: %d}}".formatted(round)));
            }))) {
      running = follow();
      assertThat(target("c").countDocuments(json("{_id: 'orphan'}"))).isZero();
      onShard(sharded, 0, "c").deleteOne(json("{_id: 'orphan'}"));
      running.kill();
      running = start();
    }
    update("c", 1500, "{$inc: {n: 1}}");
    move("c", "u", 1000, "s0");
    update("c", 1500, "{$inc: {n: 1}}");
    move("c", "u", 1000, "s1");
    transact(session -> {
      source("c").updateOne(session, json("{u: 70}"), json("{$set: {u: 5000}}"));
      source("c").updateOne(session, json("{u: 1070}"), json("{$set: {u: -5}}"));
    });
    from.admin("{movePrimary: '%s', to: 's1'}".formatted(db));
    update("whole", 1, "{$inc: {n: 1}}");
    source("c").createIndex(json("{n: 1}"));
    source("c")
        .updateOne(
            json("{u: 3}"),
            new BsonDocument(
                "$set", new BsonDocument("big", new BsonString("x".repeat(9_000_000)))));
    finish(running);
    assertEqual();
  }

  @Test
  @Tag("campaign")
  void stalledShardShows() throws Exception {
    shard("c", "u", 1000);
    fill(source("c"), 2000, 10);
    var running = follow();
    long shard = sharded.shards().getLast().member().process().pid();
    Oxbow.signal("STOP", shard);
    try {
      awaitStatus(
          running,
          status ->
              status.getString("waitingOn").contains("the source, which has not answered")
                  && status.get("lagSeconds") == null);
    } finally {
      Oxbow.signal("CONT", shard);
    }
    update("c", 1500, "{$inc: {n: 1}}");
    finish(running);
    assertEqual();
  }

  @Test
  @Tag("campaign")
  void unmergedCopyThatIsKilledMissesNothingOfTheSlowerShard() throws Exception {
    shard("c", "u", 3000);
    source("c")
        .insertMany(
            IntStream.range(0, 6000)
                .mapToObj(i -> json("{_id: %d, u: %d}".formatted(i, i % 2 * 3000 + i / 2)))
                .toList());
    try (var hold = to.holdInserts(db + ".c", 1)) {
      var running = startSlowCopy(hold);
      await(running, () -> target("c").countDocuments() >= 3000);
      running.kill();
    }
    assertThat(target("c").countDocuments()).isLessThan(6000);
    catchUp().says("Resuming", "6,000 documents copied");
    assertEqual();
  }

  @Test
  @Tag("campaign")
  void oneIdOnTwoShardsStopsACopyThatNoTargetShardWouldRefuse() throws Exception {
    shard("c", "u", 1500);
    fill(source("c"), 3000, 10);
    insert(source("c"), "{_id: 1, u: 9000}");
    try (Sharded other = Sharded.start(VERSION, 2)) {
      to = other.cluster();
      sync("--until", "caught-up").exits(3).says("Two shards", "{\"_id\": 1}");
    }
  }

  @Test
  void oneIdOnTwoShardsStopsTheJob() throws Exception {
    shard("c", "u", 1000);
    insert(source("c"), "{_id: 1, u: 1}", "{_id: 1, u: 2000}");
    sync().exits(3).says("Two shards", "{\"_id\": 1}");
    source("c").deleteOne(json("{u: 1}"));
    catchUp();
    assertEqual();

    insert(source("c"), "{_id: 1, u: 2}");
    sync().exits(3).says("Two shards");
  }

  @Test
  @Tag("campaign")
  void replicaSetIsSpreadOverTheShardsByANewKey() throws Exception {
    to = sharded.cluster();
    fill(source("c"), 3000, 100);
    fill(source("whole"), 20, 10);
    source("c").createIndex(json("{u: 1}"), new IndexOptions().unique(true));
    sync("--include", include("c", "shardKey: {n: 1}"))
        .exits(2)
        .says("is unique and does not start with the shardKey");
    String[] keyed = {"--include", db, "--include", include("c", "shardKey: {u: 1}")};
    var running = follow(keyed);
    assertThat(List.of(0, 1))
        .allSatisfy(shard ->
            assertThat(onShard(sharded, shard, "c").countDocuments()).isBetween(500L, 2500L));

    source("c").updateMany(json("{_id: {$lt: 600}}"), json("{$inc: {u: 10000}}"));
    update("c", 2999, "{$unset: {u: 1}}");
    update("whole", 1, "{$inc: {n: 1}}");
    rename("whole", "other");
    awaitEqual(running);
    assertEqualWithoutDrift();

    source("c").dropIndex("u_1");
    finish(running, keyed);
    assertThat(target("c").listIndexes()).hasSize(2);
    assertVerified();
  }

  @Test
  @Tag("campaign")
  void orphanOnTheTargetIsWaitedOut() throws Exception {
    to = sharded.cluster();
    fill(source("c"), 1000, 10);
    source("c").createIndex(json("{u: 1}"));
    var running = follow("--include", include("c", "shardKey: {u: 1}"));
    int donor = onShard(sharded, 0, "c").countDocuments(id(5)) == 1 ? 0 : 1;

    try (var _ =
        sharded.shards().get(donor).failPoint("suspendRangeDeletion", "'alwaysOn'", "{}")) {
      to.admin("{split: '%s.c', middle: {u: 10}}".formatted(db));
      to.admin("{moveChunk: '%s.c', find: {u: 5}, to: 's%d'}".formatted(db, 1 - donor));
      update("c", 5, "{$set: {u: 20}}");
      awaitStatus(running, status -> status.getString("waitingOn").contains("an orphan"));
    }

    awaitEqual(running);
  }

  @Test
  @Tag("campaign")
  void clusterIsFencedCutOverAndFollowsBack() throws Exception {
    from = sharded.cluster();
    from.client.listDatabaseNames().into(new ArrayList<>()).stream()
        .filter(name -> name.startsWith("db"))
        .forEach(name -> from.client.getDatabase(name).drop());
    shard("c", "u", 500);
    fill(source("c"), 1000, 10);
    Oxbow.Running running;
    try (var _ = keepDoing(round -> update("c", round % 2 * 900, "{$inc: {n: 1}}"))) {
      running = ready("--include", "*");
      oxbow.run("verify", "--full").exits(0);
    }
    oxbow.run("cutover", "--reverse").exits(0).says("Writes were held");
    assertThatThrownBy(() -> source("c").deleteOne(id(1))).hasMessageContaining("blocked");
    target("c").updateMany(json("{}"), json("{$inc: {u: 1000}}"));
    await(running, () -> source("c").countDocuments(json("{u: {$gte: 1000}}")) == 1000);
    assertEqual();
  }

  @Test
  @Tag("campaign")
  void unshardedCollectionsAndDdlComeThroughTheRouter() throws Exception {
    from = sharded.cluster();
    migrate();
  }

  @Test
  @Tag("campaign")
  void reshardedSourceGoesToMoreShards() throws Exception {
    shard("c", "u", 1000);
    fill(source("c"), 2000, 100);
    for (Cluster part : List.of(sharded.shards().get(0), sharded.shards().get(1))) {
      part.admin("{setParameter: 1, reshardingMinimumOperationDurationMillis: 0}");
    }
    try (var config = MongoClients.create(sharded.cluster().set.uri());
        Sharded other = Sharded.start(VERSION, 3)) {
      config
          .getDatabase("admin")
          .runCommand(json("{setParameter: 1, reshardingMinimumOperationDurationMillis: 0}"));
      to = other.cluster();
      var running = follow();
      assertThat(List.of(0, 1, 2))
          .allSatisfy(
              shard -> assertThat(onShard(other, shard, "c").countDocuments()).isGreaterThan(200));

      shard("late", "u", 10);
      fill(source("late"), 20, 10);
      from.admin("{reshardCollection: '%s.c', key: {_id: 1}, numInitialChunks: 2}".formatted(db));
      source("c").updateMany(json("{_id: {$lt: 50}}"), json("{$inc: {n: 1}}"));
      source("c").deleteOne(id(1999));
      finish(running);
      assertThat(Checker.documentDifferences(source(), target(), "c")).isEmpty();
      assertThat(Checker.documentDifferences(source(), target(), "late")).isEmpty();
      assertThat(
              to.client
                  .getDatabase("config")
                  .getCollection("collections")
                  .countDocuments(new Document("_id", db + ".late")))
          .isOne();
    }
  }
}
