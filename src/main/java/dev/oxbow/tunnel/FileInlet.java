package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.trail.Frame;
import dev.oxbow.trail.Segments;
import dev.oxbow.trail.TrailReader;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Optional;

/** Reads a trail from a directory in which it may still be arriving. It changes nothing there. */
final class FileInlet implements Inlet {
  private final TrailReader reader;

  FileInlet(Path directory, long first) {
    if (!Files.isDirectory(directory)) {
      throw new Refusal(
          directory
              + " is not a directory. Give --source the one that holds the trail, or that it will"
              + " arrive in.");
    }
    reader = new TrailReader(Segments.ofTrail(directory), first);
  }

  @Override
  public Optional<Frame> next(Duration patience) throws IOException, InterruptedException {
    Optional<Frame> frame = reader.next();
    if (frame.isPresent()) {
      return frame;
    }
    Thread.sleep(patience);
    return reader.next();
  }

  @Override
  public boolean isDrained() throws IOException {
    return gap().isEmpty();
  }

  @Override
  public Optional<String> gap() throws IOException {
    return reader.gap();
  }

  @Override
  public void close() {}
}
