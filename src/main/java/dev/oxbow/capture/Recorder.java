package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Position;
import dev.oxbow.trail.Records;
import java.util.ArrayList;
import java.util.List;

/**
 * Packs the history into the records of frames. Each frame says where it starts and ends, so a gap
 * shows.
 */
final class Recorder implements Feed.Follower {
  /** Takes the records of one frame. */
  interface Frames {
    void accept(List<Doc> records, Position from, Position to) throws InterruptedException;

    /** The source has answered. */
    default void working() {}
  }

  private final Frames frames;
  private final int frameBytes;
  private final List<Doc> records = new ArrayList<>();
  private Position from;
  private Position position;
  private long bytes;

  /**
   * @param frameBytes a frame ends with the record that takes it past this
   */
  Recorder(Frames frames, Position start, int frameBytes) {
    this.frames = frames;
    this.frameBytes = frameBytes;
    from = start;
    position = start;
  }

  @Override
  public boolean reach(long timestamp) {
    return true;
  }

  @Override
  public void accept(Operation operation, Position at, long visibleFrom)
      throws InterruptedException {
    records.add(operation.toRecord(at, visibleFrom));
    position = at;
    bytes += records.getLast().size();
    if (bytes >= frameBytes) {
      flush();
    }
  }

  @Override
  public void pass(long timestamp) {
    position = position.covers(timestamp) ? position : Position.after(timestamp);
  }

  @Override
  public boolean rest() throws InterruptedException {
    frames.working();
    flush();
    return true;
  }

  private void flush() throws InterruptedException {
    if (position.isAfter(from)) {
      records.addFirst(Records.begin("from", from, 0).build());
      records.add(Records.begin("passed", position, 0).build());
      frames.accept(records, from, position);
      from = position;
      records.clear();
      bytes = 0;
    }
  }
}
