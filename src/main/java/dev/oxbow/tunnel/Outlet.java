package dev.oxbow.tunnel;

import dev.oxbow.trail.Frame;
import dev.oxbow.trail.Segments;
import java.io.IOException;
import java.util.UUID;

/**
 * Where a sender's frames go, for one run and one thread. A failure that may pass is a {@code
 * Setback}.
 */
public interface Outlet extends AutoCloseable {
  /**
   * For an address that {@link Address#isTunnel is a tunnel's}. It refuses a bad one, and contacts
   * nothing yet.
   */
  static Outlet to(Address address) {
    return switch (address.scheme()) {
      case "file" -> new FileOutlet(Segments.ofTrail(address.directory()));
      case "kafka" -> new KafkaOutlet(new KafkaTopic(address));
      default -> new GrpcOutlet(new GrpcTerms(address, false));
    };
  }

  /**
   * Returns the first frame to send.
   *
   * @param acknowledged the last frame that an earlier run knew to be safe there
   */
  long open(UUID trail, long acknowledged) throws IOException, InterruptedException;

  void send(Frame frame) throws IOException, InterruptedException;

  /**
   * There is nothing to send just now.
   *
   * @param caughtUp whether what was sent holds all that the source has
   */
  default void rest(boolean caughtUp) {}

  /** The last frame that the sender need not keep. */
  long acknowledged();

  @Override
  void close();
}
