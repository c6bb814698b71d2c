package dev.oxbow.events;

import java.nio.charset.StandardCharsets;

/** What a file or Kafka target is given. */
public enum Format {
  /** The trail itself, for {@code oxbow receive}. */
  TRAIL,
  JSON,
  BSON;

  byte[] bytesOf(Event event) {
    return this == BSON ? event.toBson() : event.toJson().getBytes(StandardCharsets.UTF_8);
  }
}
