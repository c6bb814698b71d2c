package dev.oxbow.events;

import dev.oxbow.failure.Refusal;
import dev.oxbow.trail.Segments;
import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.RandomAccessFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Iterator;
import java.util.List;
import java.util.NavigableSet;
import java.util.stream.IntStream;
import org.bson.RawBsonDocument;

/**
 * Appends events to numbered files, each exactly once: it takes away a torn last one, and passes
 * over those that it has.
 */
final class FileTarget implements Target {
  private static final long FILE_BYTES = 64 << 20;

  private final Segments files;
  private final Format format;
  private long current;
  private String lastId = "";

  FileTarget(Path directory, Format format) throws IOException {
    this.format = format;
    files = new Segments(directory, format == Format.BSON ? ".bson" : ".jsonl");
    NavigableSet<Long> found = files.list();
    current = found.isEmpty() ? 1 : found.last();
    for (Iterator<Long> newest = found.descendingIterator();
        newest.hasNext() && lastId.isEmpty(); ) {
      recover(files.pathOf(newest.next()));
    }
  }

  private void recover(Path path) throws IOException {
    byte[] bytes = Files.readAllBytes(path);
    int last = 0;
    int end = 0;
    for (int next = after(bytes, 0); next > 0; next = after(bytes, end)) {
      last = end;
      end = next;
    }
    if (end > 0) {
      lastId =
          (format == Format.BSON
                  ? new RawBsonDocument(bytes, last, end - last)
                  : RawBsonDocument.parse(
                      new String(bytes, last, end - last, StandardCharsets.UTF_8)))
              .getDocument("_id")
              .getString("_data")
              .getValue();
    }
    try (var file = new RandomAccessFile(path.toFile(), "rw")) {
      file.setLength(end);
    }
  }

  /** The end of the event that starts here, or zero if it is not whole. */
  private int after(byte[] bytes, int start) {
    if (format != Format.BSON) {
      return IntStream.range(start, bytes.length)
              .filter(at -> bytes[at] == '\n')
              .findFirst()
              .orElse(-1)
          + 1;
    }
    int size =
        bytes.length - start < Integer.BYTES
            ? 0
            : ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN).getInt(start);
    return size > 0 && size <= bytes.length - start ? start + size : 0;
  }

  @Override
  public void deliver(List<Event> events) throws IOException {
    if (!lastId.isEmpty()
        && !Translator.jobOf(lastId).equals(Translator.jobOf(events.getFirst().id()))) {
      throw new Refusal(
          files.directory() + " holds another job's events. Give --target an empty directory.");
    }
    if (Files.exists(files.pathOf(current))
        ? Files.size(files.pathOf(current)) >= FILE_BYTES
        : !lastId.isEmpty()) {
      current++;
    }
    if (!Files.exists(files.pathOf(current))) {
      files.create(current);
    }
    try (var file = new FileOutputStream(files.pathOf(current).toFile(), true);
        var out = new BufferedOutputStream(file)) {
      for (Event event : events) {
        if (event.id().compareTo(lastId) > 0) {
          out.write(format.bytesOf(event));
          if (format != Format.BSON) {
            out.write('\n');
          }
          lastId = event.id();
        }
      }
      out.flush();
      file.getFD().sync();
    }
  }
}
