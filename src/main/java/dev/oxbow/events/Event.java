package dev.oxbow.events;

import dev.oxbow.bson.Doc;
import org.bson.RawBsonDocument;

/**
 * One change, in the shape of a change stream's event.
 *
 * @param id the same each time that this event is delivered. Within a job, a later event's sorts
 *     later.
 * @param key its namespace and {@code _id} as JSON; for DDL, only its namespace
 */
public record Event(String id, String key, RawBsonDocument document) {
  /** Canonical Extended JSON, on one line. */
  public String toJson() {
    return Doc.of(document).toExactJson();
  }

  public byte[] toBson() {
    return Doc.of(document).toByteArray();
  }
}
