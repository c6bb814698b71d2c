package dev.oxbow.scenario;

import static org.awaitility.Awaitility.await;

import com.mongodb.client.model.IndexOptions;
import dev.oxbow.testing.Oxbow;
import java.util.List;
import java.util.concurrent.locks.LockSupport;

/** Writes and DDL that every version from 4.2 on takes, for the scenarios that vary the servers. */
abstract class Workout extends Scenario {
  void prepare() {
    fill(source("c"), 2500, 100);
    fill(source("renamed"), 20, 10);
    fill(source("dropped"), 20, 10);
    source("c").createIndex(json("{u: 1}"), new IndexOptions().unique(true));
    run(
        "{createIndexes: 'c', indexes: [{key: {'a.b': 1, z: -1}, name: 'partial',"
            + " partialFilterExpression: {n: {$gt: 0}}}, {key: {t: 'text'}, name: 'text'}]}");
    run("{create: 'checked', validator: {'a.b': {$exists: true}}}");
    run("{create: 'log', capped: true, size: 8192, max: 20}");
    run("{create: 'view', viewOn: 'c', pipeline: [{$match: {n: {$gt: 0}}}]}");
    fill(source("log"), 15, 10);
  }

  /** One round of a steady load. */
  void write(int round) {
    source("c")
        .updateOne(
            id(round * 13 % 2500),
            json(
                "{$inc: {n: 1}, $push: {list: %d}, $set: {'z%d.y': 1, 'a%d': 1}, $unset: {gone: 1}}"
                    .formatted(round, round % 3, round % 2)));
    insert(source("log"), "{_id: %d}".formatted(-1 - round));
    if (round % 5 == 0) {
      insert(source("c"), "{_id: 'r%d', u: 'r%d'}".formatted(round, round));
      source("c").deleteOne(json("{_id: 'r%d'}".formatted(round - 10)));
    }
  }

  void reshuffle() {
    rename("renamed", "dropped");
    update("dropped", 1, "{$inc: {n: 1}}");
    insert(source("renamed"), "{_id: 'new'}");
    source("renamed").createIndex(json("{k: 1}"));
    source("c").dropIndex("text");
    run("{collMod: 'checked', validator: {other: 1}}");
    run("{create: 'late view', viewOn: 'c', pipeline: []}");
    source("c").aggregate(List.of(json("{$limit: 5}"), json("{$out: 'out'}"))).toCollection();
    try (var session = from.client.startSession()) {
      session.withTransaction(() -> {
        source("c").updateOne(session, id(1), json("{$set: {u: -1}}"));
        source("c").updateOne(session, id(2), json("{$set: {u: 1}}"));
        return source("c").updateOne(session, id(1), json("{$set: {u: 2}}"));
      });
    }
  }

  /** A copy under load, DDL while following, a kill, and the same command again. */
  void migrate(String... options) throws Exception {
    prepare();
    Oxbow.Running running;
    try (var _ =
        keepDoing(round -> {
          write(round);
          LockSupport.parkNanos(30_000_000);
        })) {
      running = follow(options);
      reshuffle();
      await(running, () -> target("out").countDocuments() == 5);
      running.kill();
      running = follow(options);
    }
    finish(running, options);
    assertEqual();
    assertVerified();
  }

  /** Each version and topology lists its catalog another way, and none of that is a difference. */
  void assertVerified() throws Exception {
    List<String> line = syncLine();
    oxbow
        .run("verify", db, "--source", line.get(2), "--target", line.get(4))
        .exits(0)
        .says("are equal");
  }
}
