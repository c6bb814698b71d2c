package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoCollection;
import com.mongodb.client.model.IndexOptions;
import com.mongodb.client.model.InsertOneOptions;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.stream.IntStream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Windows with a few writes in each of many collections. */
class ManyCollectionsIT extends Scenario {
  private static final List<String> NAMES = IntStream.range(0, 9).mapToObj(i -> "c" + i).toList();

  @Test
  void scatteredWritesAreExactAndNoticeTampering() throws Exception {
    NAMES.forEach(name -> fill(source(name), 30, 300));
    source("c1").createIndex(json("{u: 1}"), new IndexOptions().unique(true));
    run("{collMod: 'c2', validator: {u: {$exists: true}}}");
    var running = follow();
    long bulks = bulkWrites();
    inEach((session, collection) -> {
      collection.deleteOne(session, id(0));
      collection.insertOne(
          session,
          json("{_id: 0.0, bad: 1}"),
          new InsertOneOptions().bypassDocumentValidation(true));
      collection.replaceOne(session, id(1), json("{u: 1, whole: true}"));
      collection.updateMany(session, json("{_id: {$gte: 5}}"), json("{$inc: {n: 1}}"));
      collection.updateOne(session, id(4), json("{$set: {at: {$timestamp: {t: 0, i: 0}}}}"));
    });
    awaitEqual(running);
    inEach((session, collection) -> {
      collection.updateOne(session, id(2), json("{$set: {n: -0.0}, $unset: {gone: 1}}"));
      collection.updateOne(session, id(3), json("{$set: {added: [{at: 1}]}}"));
    });
    awaitEqual(running);
    assertEqualWithoutDrift();
    assertThat(bulkWrites() - bulks).isEqualTo(knowsBulkWrite() ? 2 : 0);

    target("c3").deleteOne(id(5));
    target("c4").updateOne(id(5), json("{$unset: {u: 1}}"));
    inEach((session, collection) -> {
      collection.updateOne(session, id(5), json("{$set: {u: -1}}"));
      collection.updateOne(session, id(6), json("{$set: {u: 5}}"));
      collection.updateOne(session, id(5), json("{$set: {u: 6}}"));
    });
    awaitEqual(running);
    assertThat(oxbow.status().getInteger("drifted")).isEqualTo(2);

    target("c5").drop();
    target().createCollection("c5");
    inEach((session, collection) -> collection.insertOne(session, json("{_id: 99, u: 99}")));
    running.await().exits(3).says("dropped, renamed or replaced");
    assertThat(target("c5").countDocuments()).isZero();
  }

  @Test
  @Tag("campaign")
  void targetThatRefusesTheCommandIsAskedOnce() throws Exception {
    assumeTrue(knowsBulkWrite());
    NAMES.forEach(name -> fill(source(name), 3, 300));
    var running = follow();
    long bulks = bulkWrites();
    try (var refusal =
        to.failPoint(
            "failCommand", "{times: 1}", "{failCommands: ['bulkWrite'], errorCode: 115}")) {
      for (int round = 0; round < 3; round++) {
        inEach(
            (session, collection) -> collection.updateOne(session, id(1), json("{$inc: {n: 1}}")));
        awaitEqual(running);
      }
      refusal.awaitHit();
    }
    assertEqualWithoutDrift();
    assertThat(bulkWrites() - bulks).isLessThanOrEqualTo(1);
  }

  /** In one transaction, and so in one window. */
  private void inEach(BiConsumer<ClientSession, MongoCollection<BsonDocument>> writes) {
    try (var session = from.client.startSession()) {
      session.withTransaction(() -> {
        NAMES.forEach(name -> writes.accept(session, source(name)));
        return true;
      });
    }
  }

  private boolean knowsBulkWrite() {
    return to.admin("{hello: 1}").getInteger("maxWireVersion") >= 25;
  }

  private long bulkWrites() {
    return to.admin("{serverStatus: 1}")
        .getEmbedded(List.of("metrics", "commands", "bulkWrite", "total"), 0L);
  }
}
