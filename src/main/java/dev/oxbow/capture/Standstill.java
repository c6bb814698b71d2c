package dev.oxbow.capture;

import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Deployment;
import java.time.Duration;
import java.time.Instant;
import java.util.Optional;
import java.util.function.Consumer;

/** A standalone server has no history. Its clock stands in for one in which nothing happens. */
final class Standstill extends Feed {
  Standstill(Deployment source) {
    super(source);
  }

  @Override
  public Kind kind() {
    return Kind.NONE;
  }

  @Override
  public long newest() {
    Instant now = Instant.now();
    return now.getEpochSecond() << 32 | now.getNano();
  }

  @Override
  public Optional<Long> oldest() {
    return Optional.empty();
  }

  @Override
  public Duration lagOf(Position position) {
    return Duration.ZERO;
  }

  @Override
  public boolean hasHistoryFrom(long timestamp) {
    return true;
  }

  @Override
  public Optional<Position> before(long timestamp) {
    return Optional.empty();
  }

  @Override
  void forEachCommand(long from, long through, Consumer<Operation> action) {}

  @Override
  void follow(Position start, Follower follower) throws InterruptedException {
    do {
      Thread.sleep(20);
      follower.pass(newest());
    } while (follower.rest());
  }
}
