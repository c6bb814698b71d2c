package dev.oxbow.relay;

import dev.oxbow.bson.Doc;
import dev.oxbow.capture.Feed;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Server;
import dev.oxbow.trail.Records;

/**
 * A trail's first record.
 *
 * @param feed how its sender reads the source, which its positions depend on
 * @param surveyedAt the time at which the source had exactly the first collections
 * @param terms a digest of what its sender was asked to carry
 */
public record Beginning(
    Identity source, Server server, Feed.Kind feed, long surveyedAt, String terms, Position start) {
  public static Beginning fromRecord(Doc record) {
    Doc source = record.child("source");
    return new Beginning(
        new Identity(source.text("id"), source.text("setName"), source.strings("hosts")),
        new Server(
            Server.Kind.valueOf(source.text("kind")), source.get("wireVersion").asInt(), false),
        Feed.Kind.valueOf(record.text("feed")),
        record.get("surveyedAt").asLong(),
        record.text("terms"),
        Position.fromDoc(record));
  }

  Doc toRecord() {
    return Records.begin("begin", start, 0)
        .begin("source")
        .put("id", source.id())
        .put("setName", source.setName())
        .putStrings("hosts", source.hosts())
        .put("kind", server.kind().name())
        .put("wireVersion", server.wireVersion())
        .end()
        .put("feed", feed.name())
        .putTimestamp("surveyedAt", surveyedAt)
        .put("terms", terms)
        .build();
  }
}
