package dev.oxbow.trail;

import java.io.FileNotFoundException;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.file.Files;
import java.util.Arrays;
import java.util.Optional;

/**
 * Reads a trail's frames in order, while it may still be written or be arriving. For one thread.
 */
public final class TrailReader {
  private final Segments segments;
  private long wanted;
  private long segment;
  private long number;
  private long offset;

  public TrailReader(Segments segments, long from) {
    this.segments = segments;
    this.wanted = from;
  }

  /** The number of the frame that comes next. */
  public long wanted() {
    return wanted;
  }

  /** Nothing, if the next frame is not there, or not yet whole. */
  public Optional<Frame> next() throws IOException {
    while (true) {
      Optional<Frame> frame = segment == 0 ? Optional.empty() : read();
      if (frame.isEmpty() && !moveOn()) {
        return Optional.empty();
      }
      if (frame.isPresent() && frame.get().number() == wanted) {
        wanted++;
        return frame;
      }
    }
  }

  private boolean moveOn() throws IOException {
    Long next =
        segment != wanted && Files.exists(segments.pathOf(wanted))
            ? Long.valueOf(wanted)
            : segment == 0 ? segments.list().floor(wanted) : null;
    if (next != null) {
      segment = next;
      number = next;
      offset = 0;
    }
    return next != null;
  }

  /** The file is opened each time, since a copying tool replaces it as it grows. */
  private Optional<Frame> read() throws IOException {
    try (var file = new RandomAccessFile(segments.pathOf(segment).toFile(), "r")) {
      if (file.length() - offset < Frame.HEADER_BYTES) {
        return Optional.empty();
      }
      byte[] header = new byte[Frame.HEADER_BYTES];
      file.seek(offset);
      file.readFully(header);
      int length = Frame.lengthOf(header, where());
      if (file.length() - offset < length) {
        return Optional.empty();
      }
      byte[] bytes = Arrays.copyOf(header, length);
      file.readFully(bytes, header.length, length - header.length);
      Frame frame = Frame.parse(bytes, where());
      if (frame.number() != number) {
        throw new Damage(
            where(), "frame " + frame.number() + " stands in the place of frame " + number);
      }
      number++;
      offset += length;
      return Optional.of(frame);
    } catch (FileNotFoundException unopened) {
      if (Files.exists(segments.pathOf(segment))) {
        throw unopened;
      }
      return Optional.empty();
    }
  }

  private String where() {
    return segments.pathOf(segment) + ", offset " + offset;
  }

  long offset() {
    return offset;
  }

  /** After {@link #next} gave nothing: what is missing, if later frames are there. */
  public Optional<String> gap() throws IOException {
    Long later = segments.list().higher(wanted);
    boolean cut =
        segment != 0
            && Files.exists(segments.pathOf(segment))
            && Files.size(segments.pathOf(segment)) > offset;
    return Optional.ofNullable(later)
        .map(_ ->
            cut
                ? "the rest of " + where()
                : "frame "
                    + wanted
                    + ", which is in none of the files before "
                    + segments.pathOf(later));
  }
}
