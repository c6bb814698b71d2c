package dev.oxbow.tunnel;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.trail.Frame;
import java.io.ByteArrayOutputStream;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetOutOfRangeException;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.serialization.ByteArrayDeserializer;

/**
 * Reads frames from a topic. It commits no offset: the target's checkpoint names a frame, and that
 * is searched for.
 */
final class KafkaInlet implements Inlet {
  private final KafkaTopic topic;
  private final TopicPartition partition;
  private final KafkaConsumer<byte[], byte[]> consumer;
  private final Deque<ConsumerRecord<byte[], byte[]>> polled = new ArrayDeque<>();
  private final ByteArrayOutputStream parts = new ByteArrayOutputStream();
  private long wanted;
  private long nextPart = 1;
  private boolean placed;

  KafkaInlet(KafkaTopic topic, long first) {
    this.topic = topic;
    wanted = first;
    partition = new TopicPartition(topic.name, 0);
    consumer =
        explained(() ->
            new KafkaConsumer<>(
                topic.settings(
                    Map.of(
                        "enable.auto.commit",
                        false,
                        "allow.auto.create.topics",
                        false,
                        "auto.offset.reset",
                        "none",
                        "fetch.max.wait.ms",
                        50)),
                new ByteArrayDeserializer(),
                new ByteArrayDeserializer()));
    consumer.assign(List.of(partition));
  }

  private <T> T explained(Supplier<T> call) {
    try {
      return call.get();
    } catch (OffsetOutOfRangeException _) {
      throw gone();
    } catch (KafkaException failed) {
      throw topic.explain(failed);
    }
  }

  private Halt gone() {
    return new Halt(
        topic.address
            + " no longer has frame "
            + wanted
            + ", which the target needs next. Raise the topic's retention, then `oxbow reset` both"
            + " ends and start over.");
  }

  private long start() {
    return Objects.requireNonNull(consumer.beginningOffsets(List.of(partition)).get(partition));
  }

  private long end() {
    return Objects.requireNonNull(consumer.endOffsets(List.of(partition)).get(partition));
  }

  private ConsumerRecord<byte[], byte[]> at(long offset) {
    consumer.seek(partition, offset);
    return consumer.poll(KafkaTopic.ANSWER_WITHIN).records(partition).stream()
        .findFirst()
        .orElseThrow(() -> new Setback("Kafka at " + topic.address + " does not answer"));
  }

  /** Nothing for an empty topic, or one that this user may only write. */
  Optional<String> lastKey() {
    return explained(() -> {
      try {
        return end() == start()
            ? Optional.empty()
            : Optional.of(
                new String(
                    Objects.requireNonNullElse(at(end() - 1).key(), new byte[0]),
                    StandardCharsets.UTF_8));
      } catch (AuthorizationException _) {
        return Optional.empty();
      }
    });
  }

  /** Frames repeat after a sender's restart, but the wanted one follows every earlier one. */
  private boolean place() {
    if (consumer.partitionsFor(topic.name).isEmpty()) {
      return false;
    }
    long low = start();
    long high = end();
    if (low < high && header(at(low), KafkaWriter.ID) > wanted) {
      throw gone();
    }
    while (high - low > 1) {
      long middle = (low + high) >>> 1;
      if (header(at(middle), KafkaWriter.ID) < wanted) {
        low = middle;
      } else {
        high = middle;
      }
    }
    consumer.seek(partition, low);
    return true;
  }

  private long header(ConsumerRecord<byte[], byte[]> record, String name) {
    Header header = record.headers().lastHeader(name);
    String text =
        header == null || header.value() == null
            ? ""
            : new String(header.value(), StandardCharsets.UTF_8);
    if (!text.matches("\\d{1,18}")) {
      throw new Halt(
          topic.address
              + " holds a message at offset "
              + record.offset()
              + " that is no part of a trail. Give --source the topic that `oxbow sync` wrote with"
              + " no --format.");
    }
    return Long.parseLong(text);
  }

  @Override
  public Optional<Frame> next(Duration patience) throws InterruptedException {
    placed = placed || explained(this::place);
    if (!placed) {
      Thread.sleep(patience);
    } else if (polled.isEmpty()) {
      polled.addAll(explained(() -> consumer.poll(patience)).records(partition));
    }
    while (!polled.isEmpty()) {
      ConsumerRecord<byte[], byte[]> record = polled.remove();
      long part = header(record, KafkaWriter.PART);
      if (header(record, KafkaWriter.ID) == wanted && (part == 1 || part == nextPart)) {
        if (part == 1) {
          parts.reset();
        }
        parts.writeBytes(record.value());
        nextPart = part + 1;
        if (part == header(record, KafkaWriter.PARTS) || parts.size() > 2 * Frame.MOST_BYTES) {
          wanted++;
          nextPart = 1;
          return Optional.of(
              Frame.parse(parts.toByteArray(), topic.address + ", offset " + record.offset()));
        }
      }
    }
    return Optional.empty();
  }

  @Override
  public boolean isDrained() {
    return placed
        && polled.isEmpty()
        && explained(() -> consumer.currentLag(partition).orElse(1) == 0);
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
  }
}
