package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import org.bson.BsonBinary;
import org.bson.BsonDocument;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Far more bytes than the 512 MB heap that every scenario runs with. */
class LargeDocumentIT extends Scenario {
  private static final int LIMIT = 16 * 1024 * 1024;

  private static BsonBinary filler(int bytes, int mark) {
    byte[] data = new byte[bytes];
    data[bytes / 2] = (byte) mark;
    return new BsonBinary(data);
  }

  private static BsonDocument atTheLimit(int id) {
    BsonDocument document =
        json("{_id: %d, n: 0}".formatted(id)).append("data", new BsonBinary(new byte[0]));
    int frame = new RawBsonDocument(document, new BsonDocumentCodec()).getByteBuffer().remaining();
    return document.append("data", filler(LIMIT - frame, id));
  }

  @Test
  @Tag("campaign")
  void documentsAtTheSizeLimitInEveryPhase() throws Exception {
    for (int i = 0; i < 4; i++) {
      source("c").insertOne(atTheLimit(i));
    }
    var running = start();
    await(running, () -> target("c").estimatedDocumentCount() > 0);
    source("c").updateMany(json("{_id: {$lt: 3}}"), json("{$inc: {n: 1}}"));
    awaitEqual(running);
    oxbow.run("stop").exits(0);

    source("c").insertOne(atTheLimit(100));
    source("c").updateMany(json("{}"), json("{$inc: {n: 1}}"));
    catchUp();
    assertEqualWithoutDrift();
  }

  /** -DlargeWrites=200 -DpatienceMinutes=10 makes it a longer campaign. */
  @Test
  @Tag("campaign")
  void largeRewritesToASlowTarget() throws Exception {
    int writes = Integer.getInteger("largeWrites", 60);
    fill(source("c"), writes, 10);
    var running = follow();
    try (var _ =
        to.failPoint(
            "failCommand",
            "'alwaysOn'",
            "{failCommands: ['commitTransaction'], blockConnection: true, blockTimeMS: 8000}")) {
      for (int i = 0; i < writes; i++) {
        source("c")
            .updateOne(
                id(i % 3),
                new BsonDocument("$set", new BsonDocument("data", filler(9_000_000, i))));
      }
      assertThat(oxbow.status().getInteger("applied")).isLessThan(writes * 3 / 4);
    }
    awaitEqual(running);
    assertEqualWithoutDrift();
  }
}
