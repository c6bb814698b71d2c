package dev.oxbow.trail;

import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.NavigableMap;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;

/** Appends frames to a trail's files. For one thread at a time. */
public final class TrailWriter {
  private final Segments segments;
  private final long segmentBytes;
  private final boolean durable;

  /** The size of each segment. */
  private final NavigableMap<Long, Long> sizes = new TreeMap<>();

  private long next;
  private long bytes;

  /**
   * Takes away a last frame that a crash has torn.
   *
   * @param atLeast the first number to write, if the files do not reach it
   * @param durable whether each frame is on disk before it counts as written
   */
  public TrailWriter(Segments segments, long atLeast, long segmentBytes, boolean durable)
      throws IOException {
    this.segments = segments;
    this.segmentBytes = segmentBytes;
    this.durable = durable;
    NavigableSet<Long> found = segments.list();
    next = found.isEmpty() ? 0 : recover(found.last());
    for (long first : found) {
      sizes.put(first, Files.size(segments.pathOf(first)));
    }
    bytes = sizes.values().stream().mapToLong(Long::longValue).sum();
    if (next < atLeast) {
      next = atLeast;
      beginSegment();
    }
  }

  private long recover(long last) throws IOException {
    var reader = new TrailReader(segments, last);
    Path path = segments.pathOf(last);
    try {
      for (boolean more = true; more; ) {
        more = reader.next().isPresent();
      }
    } catch (Damage damage) {
      byte[] all = Files.readAllBytes(path);
      if (IntStream.range((int) reader.offset() + 1, all.length - Frame.HEADER_BYTES + 1)
          .anyMatch(at -> Frame.startsAt(all, at))) {
        throw damage;
      }
    }
    try (var file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(reader.offset());
    }
    return reader.wanted();
  }

  public long next() {
    return next;
  }

  public long bytes() {
    return bytes;
  }

  /** The first frame of the segment that is being written. */
  public long segment() {
    return sizes.lastKey();
  }

  /** After a failure, the same frame can be tried again. */
  public void append(Frame frame) throws IOException {
    // An operator may have carried the file away.
    if (Objects.requireNonNull(sizes.lastEntry()).getValue() >= segmentBytes
        || !Files.exists(segments.pathOf(segment()))) {
      beginSegment();
    }
    long size = Objects.requireNonNull(sizes.get(segment()));
    try (var file = new RandomAccessFile(segments.pathOf(segment()).toFile(), "rw")) {
      try {
        file.seek(size);
        file.write(frame.bytes());
        if (durable) {
          file.getFD().sync();
        }
      } catch (IOException failed) {
        file.setLength(size);
        throw failed;
      }
    }
    sizes.put(segment(), size + frame.bytes().length);
    bytes += frame.bytes().length;
    next++;
  }

  private void beginSegment() throws IOException {
    try {
      if (!Files.exists(segments.pathOf(next))) {
        segments.create(next);
      }
    } finally {
      // A reader would look for the next frame in a file that has this name.
      if (Files.exists(segments.pathOf(next))) {
        sizes.put(next, 0L);
      }
    }
  }

  /**
   * Deletes the segments that hold only earlier frames.
   *
   * @param closing whether to end the last one for that
   */
  public void deleteBefore(long number, boolean closing) throws IOException {
    if (closing && number >= next && segment() != next) {
      beginSegment();
    }
    for (long first :
        List.copyOf(
            sizes.headMap(Objects.requireNonNullElse(sizes.floorKey(number), 0L)).keySet())) {
      Files.deleteIfExists(segments.pathOf(first));
      bytes -= Objects.requireNonNull(sizes.remove(first));
    }
  }
}
