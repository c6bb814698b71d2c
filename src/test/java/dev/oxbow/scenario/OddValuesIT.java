package dev.oxbow.scenario;

import static com.mongodb.client.model.Filters.eq;
import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.bson.BsonBinaryWriter;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.io.BasicOutputBuffer;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Ids that sort, compare or split badly, and bytes that do not survive decoding. */
class OddValuesIT extends Scenario {
  private static final List<String> IDS =
      List.of(
          "{$minKey: 1}",
          "null",
          "{$numberDouble: 'NaN'}",
          "1",
          "1.5",
          "5",
          "'5'",
          "{a: 1}",
          "{$uuid: '00112233-4455-6677-8899-aabbccddeeff'}",
          "{$oid: '000000000000000000000001'}",
          "true",
          "{$date: {$numberLong: '-1'}}",
          "{$maxKey: 1}");

  private void insertOddIds(int padBytes) {
    for (String id : IDS) {
      source("c")
          .insertOne(
              json("{_id: %s, n: 0}".formatted(id))
                  .append("pad", new BsonString("x".repeat(padBytes))));
    }
  }

  @Test
  void everyTypeOfIdServesAsABoundAndAsAKey() throws Exception {
    insertOddIds(4_300_000);
    catchUp();
    assertThat(ledger("ranges").find(eq("job", db)).first().getList("ranges", Document.class))
        .hasSize(IDS.size());
    assertEqual();
    source("c").updateMany(json("{}"), json("{$inc: {n: 1}}"));
    source("c").deleteOne(json("{_id: '5'}"));
    catchUp();
    assertEqualWithoutDrift();
  }

  @Test
  @Tag("campaign")
  void rangeResumesAfterEveryTypeOfId() throws Exception {
    insertOddIds(10);
    // With the plan stored and nothing copied, each id in turn is set as the point that an earlier
    // run had saved.
    for (int copied = 1; copied <= IDS.size(); copied += 2) {
      try (var hold =
          to.failPoint(
              "failCommand",
              "'alwaysOn'",
              "{failCommands: ['insert'], namespace: '%s.c', errorCode: 8}".formatted(db))) {
        sync().exits(3);
        hold.awaitHit();
      }
      List<BsonDocument> first =
          source("c").find().hintString("_id_").limit(copied).into(new ArrayList<>());
      target("c").insertMany(first);
      ledger("ranges")
          .updateOne(
              eq("job", db),
              new BsonDocument(
                  "$set", new BsonDocument("ranges.0.last", first.getLast().get("_id"))));
      catchUp();
      assertEqual();
      assertThat(oxbow.status().getInteger("copied")).isEqualTo(IDS.size() - copied);
      oxbow.run("reset", "--yes").exits(0);
    }
  }

  @Test
  void idsThatOnlyTheServerTakesAsEqual() throws Exception {
    fill(source("c"), 2000, 300);
    source().runCommand(json("{create: 'blind', collation: {locale: 'en', strength: 2}}"));
    source()
        .runCommand(
            json(
                "{createIndexes: 'blind', indexes: [{key: {a: 1}, name: 'a', collation: {locale:"
                    + " 'simple'}}]}"));
    insert(source("blind"), "{_id: 'a'}", "{_id: 'b'}");
    catchUp();

    source("c").deleteMany(json("{_id: {$lt: 1500}}"));
    source("c")
        .insertMany(
            IntStream.range(0, 1500).mapToObj(i -> json("{_id: %d.0}".formatted(i))).toList());
    source("blind").deleteOne(json("{_id: 'a'}"));
    insert(source("blind"), "{_id: 'A'}");
    catchUp();
    assertEqualWithoutDrift();

    source("c").replaceOne(id(1600), json("{_id: 1600.0, respelled: true}"));
    source("c").updateOne(id(1601), List.of(json("{$set: {_id: {$toLong: '$_id'}}}")));
    update("c", 1600, "{$set: {then: 'updated'}}");
    update("c", 1601, "{$set: {then: 'updated'}}");
    catchUp();
    assertEqual();
  }

  @Test
  void oddBytesAreCopiedInsertedAndUpdated() throws Exception {
    assumeTrue(
        from.isAtLeast(7) && to.isAtLeast(7),
        "older servers cannot be made to keep an empty timestamp");
    insertOddBytes(1);
    insertOddBytes(2);
    catchUp();
    assertEqual();
    insertOddBytes(3);
    source()
        .runCommand(
            json(
                """
                {update: 'c', bypassEmptyTsReplacement: true, updates: [
                  {q: {_id: 1}, u: {$set: {more: 1}}}, {q: {_id: 2}, u: {$set: {twice: 3}}}]}\
                """));
    catchUp();
    assertEqual();
  }

  private void insertOddBytes(int id) {
    var buffer = new BasicOutputBuffer();
    try (var writer = new BsonBinaryWriter(buffer)) {
      writer.writeStartDocument();
      writer.writeInt32("_id", id);
      writer.writeString("invalid", "##" + "x".repeat(300));
      writer.writeInt32("twice", 1);
      writer.writeInt32("twice", 2);
      writer.writeTimestamp("empty", new BsonTimestamp(0, 0));
      writer.writeDateTime("far", Long.MIN_VALUE);
      writer.writeInt32("a.b", 1);
      writer.writeEndDocument();
    }
    byte[] bytes = buffer.toByteArray();
    bytes[new String(bytes, StandardCharsets.ISO_8859_1).indexOf("##")] = (byte) 0xFF;
    Document reply =
        source()
            .runCommand(
                new Document("insert", "c")
                    .append("documents", List.of(new RawBsonDocument(bytes)))
                    .append("bypassEmptyTsReplacement", true));
    assertThat(reply.getInteger("n")).isOne();
  }
}
