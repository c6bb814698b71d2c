package dev.oxbow.trail;

import dev.oxbow.bson.Doc;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.FileStore;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import java.util.function.LongConsumer;
import org.jspecify.annotations.Nullable;

/**
 * A job's own trail, within its limit. Any thread may write to it; a full one makes them wait, and
 * loses nothing.
 */
public final class Trail {
  private static final long MOST_SEGMENT_BYTES = 16 << 20;
  private static final int FEWEST_SEGMENTS = 8;
  private static final Duration RETRY_EVERY = Duration.ofMillis(500);
  private static final Duration CLOSE_SEGMENT_AFTER = Duration.ofSeconds(30);

  /** Left free on its disk, for the job's other files. */
  private static final long RESERVE_BYTES = 64 << 20;

  /**
   * Where a trail is kept.
   *
   * @param limit in bytes
   */
  public record Place(Path directory, long limit, Packer packer) {
    public Segments segments() {
      return Segments.ofTrail(directory);
    }
  }

  private final Place place;
  private final UUID id;
  private final TrailWriter writer;
  private final FileStore disk;
  private volatile @Nullable String stall;
  private volatile long bytes;
  private volatile long next;
  private long closedAtNanos = System.nanoTime();
  private final Object arrivals = new Object();

  /**
   * @param durable whether a frame is on disk before anyone may use it
   */
  public Trail(Place place, UUID id, boolean durable) throws IOException {
    this.place = place;
    this.id = id;
    writer =
        new TrailWriter(
            place.segments(),
            1,
            Math.min(MOST_SEGMENT_BYTES, place.limit / FEWEST_SEGMENTS),
            durable);
    disk = Files.getFileStore(place.directory);
    bytes = writer.bytes();
    next = writer.next();
  }

  public UUID id() {
    return id;
  }

  public long next() {
    return next;
  }

  public long bytes() {
    return bytes;
  }

  public boolean holds(long number) throws IOException {
    return place.segments().list().floor(number) != null;
  }

  public long limit() {
    return place.limit;
  }

  /** Why it takes no more, if it does not. */
  public Optional<String> stall() {
    return Optional.ofNullable(stall);
  }

  public TrailReader readerFrom(long number) {
    return new TrailReader(place.segments(), number);
  }

  public List<Doc> recordsOf(Frame frame) {
    return place.packer.records(frame);
  }

  /**
   * Returns the first frame of the segment that took it.
   *
   * @param written is told the frame's number, before any later frame is written
   */
  public synchronized long append(Packer.Packed packed, LongConsumer written)
      throws InterruptedException {
    while (true) {
      Frame frame = place.packer.frame(id, writer.next(), packed);
      try {
        // One frame may exceed the limit, or a large one could never pass.
        if (writer.bytes() >= place.limit) {
          stall =
              "room in the trail: "
                  + place.directory
                  + " has reached its --trail-limit. Nothing is lost while the source's oplog"
                  + " lasts. Let the target catch up, or resume with a higher limit";
        } else if (disk.getUsableSpace() < RESERVE_BYTES + frame.bytes().length) {
          stall =
              "room in the trail: the disk of "
                  + place.directory
                  + " is full. Nothing is lost while the source's oplog lasts. Free some space, or"
                  + " move the trail to another volume and resume with --trail";
        } else {
          writer.append(frame);
          break;
        }
      } catch (IOException failed) {
        stall =
            "the trail, which cannot be written in "
                + place.directory
                + " ("
                + failed.getMessage()
                + "). Nothing is lost while the source's oplog lasts";
      }
      wait(RETRY_EVERY.toMillis());
    }
    stall = null;
    bytes = writer.bytes();
    written.accept(next);
    synchronized (arrivals) {
      next = writer.next();
      arrivals.notifyAll();
    }
    return writer.segment();
  }

  /** The reader's next frame, if one comes in time. */
  public Optional<Frame> take(TrailReader reader, Duration patience) throws InterruptedException {
    long deadline = System.nanoTime() + patience.toNanos();
    synchronized (arrivals) {
      while (reader.wanted() >= next) {
        if (deadline - System.nanoTime() <= 0) {
          return Optional.empty();
        }
        TimeUnit.NANOSECONDS.timedWait(arrivals, deadline - System.nanoTime());
      }
    }
    try {
      return Optional.of(
          reader
              .next()
              .orElseThrow(() ->
                  new Damage(
                      place.directory.toString(),
                      "frame " + reader.wanted() + " is missing or cut short")));
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }

  /** The frames before this one are no longer needed. */
  public synchronized void release(long number) {
    boolean closing =
        stall != null
            || writer.bytes() > place.limit / 2
            || System.nanoTime() - closedAtNanos > CLOSE_SEGMENT_AFTER.toNanos();
    try {
      writer.deleteBefore(number, closing);
    } catch (IOException _) {
      // The next release tries again, and a trail that fills up meanwhile says so.
    }
    closedAtNanos = closing && number >= next ? System.nanoTime() : closedAtNanos;
    bytes = writer.bytes();
    notifyAll();
  }
}
