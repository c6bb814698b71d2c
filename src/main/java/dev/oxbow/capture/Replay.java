package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Position;
import dev.oxbow.trail.Records;
import java.util.List;

/** Shows a follower what a {@link Recorder} packed, each operation once however frames overlap. */
final class Replay {
  private final Feed.Follower follower;
  private Position shown;
  private long current;

  Replay(Position start, Feed.Follower follower) {
    this.follower = follower;
    shown = start;
  }

  Position position() {
    return shown;
  }

  /** Says whether the follower wants more. */
  boolean show(List<Doc> records) throws InterruptedException {
    Position start = shown;
    for (Doc record : records) {
      Position position = Records.positionOf(record);
      String type = record.first().asString();
      if (type.equals("from") || !position.isAfter(start)) {
        continue;
      }
      if (position.timestamp() != current) {
        if (current != 0) {
          follower.pass(current);
        }
        current = position.timestamp();
        if (!follower.reach(current)) {
          return false;
        }
      }
      if (type.equals("operation")) {
        follower.accept(Operation.of(record), position, record.get("visibleFrom").asLong());
      } else if (position.covers(current)) {
        follower.pass(current);
      }
      shown = position;
    }
    return true;
  }
}
