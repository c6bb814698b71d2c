package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.trail.Frame;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Writes frames to a topic's first partition. After a restart some come again, and the receiver
 * passes over them.
 */
final class KafkaOutlet implements Outlet {
  private static final int FLUSH_BYTES = 8 << 20;
  private static final int FLUSH_FRAMES = 100;

  private final KafkaTopic topic;
  private @Nullable KafkaWriter writer;
  private long sent;
  private long acknowledged;
  private long unflushedBytes;

  KafkaOutlet(KafkaTopic topic) {
    this.topic = topic;
  }

  @Override
  public long open(UUID trail, long earlier) throws InterruptedException {
    topic.create(Optional.of(1));
    try (var reader = new KafkaInlet(topic, 1)) {
      if (reader.lastKey().filter(key -> !key.equals(trail.toString())).isPresent()) {
        throw new Refusal(
            topic.address
                + " holds other messages than this job's. Give --target a topic of its own.");
      }
    }
    writer = new KafkaWriter(topic);
    sent = earlier;
    acknowledged = earlier;
    return earlier + 1;
  }

  @Override
  public void send(Frame frame) {
    Objects.requireNonNull(writer)
        .write(0, frame.trail().toString(), Long.toString(frame.number()), frame.bytes());
    sent = frame.number();
    unflushedBytes += frame.bytes().length;
    if (unflushedBytes >= FLUSH_BYTES || sent - acknowledged >= FLUSH_FRAMES) {
      rest(false);
    }
  }

  @Override
  public void rest(boolean caughtUp) {
    Objects.requireNonNull(writer).flush();
    acknowledged = sent;
    unflushedBytes = 0;
  }

  @Override
  public long acknowledged() {
    return acknowledged;
  }

  @Override
  public void close() {
    if (writer != null) {
      writer.close();
    }
  }
}
