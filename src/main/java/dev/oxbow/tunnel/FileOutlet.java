package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.trail.Frame;
import dev.oxbow.trail.Segments;
import dev.oxbow.trail.TrailReader;
import dev.oxbow.trail.TrailWriter;
import java.io.IOException;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** Keeps the trail in a directory. Its files may be copied or carried away at any time. */
final class FileOutlet implements Outlet {
  private static final long SEGMENT_BYTES = 64 << 20;

  private final Segments segments;
  private @Nullable TrailWriter writer;

  FileOutlet(Segments segments) {
    this.segments = segments;
  }

  @Override
  public long open(UUID trail, long acknowledged) throws IOException {
    NavigableSet<Long> files = segments.list();
    if (!files.isEmpty()
        && new TrailReader(segments, files.first())
            .next()
            .filter(frame -> !frame.trail().equals(trail))
            .isPresent()) {
      throw new Refusal(
          segments.directory() + " holds another job's trail. Give --target an empty directory.");
    }
    writer = new TrailWriter(segments, acknowledged + 1, SEGMENT_BYTES, true);
    return writer.next();
  }

  @Override
  public void send(Frame frame) throws IOException {
    Objects.requireNonNull(writer).append(frame);
  }

  @Override
  public long acknowledged() {
    return Objects.requireNonNull(writer).next() - 1;
  }

  @Override
  public void close() {}
}
