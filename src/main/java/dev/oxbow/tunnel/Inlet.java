package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.trail.Frame;
import java.io.IOException;
import java.time.Duration;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Where a receiver's frames come from, in order, for one run. A failure that may pass is a {@code
 * Setback}.
 */
public interface Inlet extends AutoCloseable {
  /**
   * Opens it.
   *
   * @param trail null until the receiver has seen a first frame
   */
  static Inlet from(Address address, @Nullable UUID trail, long first) {
    return switch (address.scheme()) {
      case "file" -> new FileInlet(address.directory(), first);
      case "kafka" -> new KafkaInlet(new KafkaTopic(address), first);
      case "oxbow" -> new GrpcInlet(new GrpcTerms(address, true), trail, first);
      default ->
          throw new Refusal(
              address
                  + " carries no trail. Give --source one of file:DIR, oxbow://HOST:PORT and"
                  + " kafka://BROKERS/TOPIC.");
    };
  }

  Optional<Frame> next(Duration patience) throws IOException, InterruptedException;

  /** After {@link #next} gave nothing: whether that is all that there is for now. */
  boolean isDrained() throws IOException;

  /** After {@link #next} gave nothing: what is missing though later frames are there. */
  default Optional<String> gap() throws IOException {
    return Optional.empty();
  }

  /** The target has made this frame and all before it durable. Any thread may call it. */
  default void acknowledge(long frame) {}

  @Override
  void close();
}
