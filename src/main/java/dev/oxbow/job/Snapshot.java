package dev.oxbow.job;

import dev.oxbow.failure.Refusal;
import dev.oxbow.verify.Verdict;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** All that this machine knows of a job. It holds no secret, and is enough for a report. */
public record Snapshot(
    int format,
    String takenAt,
    SavedJob job,
    Status status,
    Chronicle chronicle,
    @Nullable Verdict verdict) {
  private static final int FORMAT = 1;

  public static Snapshot of(JobFiles files) throws IOException {
    return new Snapshot(
        FORMAT,
        Instant.now().toString(),
        files.saved(),
        files.status(),
        files.chronicle(),
        files.verdict().orElse(null));
  }

  public static Snapshot read(Path file) {
    Snapshot read = Files.isRegularFile(file) ? Json.read(file, Snapshot.class, FORMAT) : null;
    if (read == null
        || Stream.of(read.job, read.status, read.chronicle).anyMatch(Objects::isNull)) {
      throw new Refusal(
          file
              + " is not a job's snapshot. Name a file that `oxbow report --save-snapshot` wrote.");
    }
    return read;
  }
}
