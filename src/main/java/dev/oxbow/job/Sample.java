package dev.oxbow.job;

import dev.oxbow.mongo.Identity;
import java.io.IOException;
import java.time.Instant;
import java.util.List;

/**
 * The files of a job that never ran, for training the JVM's start-up cache on the commands that
 * read them.
 */
public final class Sample {
  private Sample() {}

  public static void saveIn(Home home) throws IOException, InterruptedException {
    JobFiles files = home.job("sample");
    var nowhere = new Identity("", "", List.of());
    try (var _ = files.lock()) {
      files.save(SavedJob.ofTunnelEnd("sample", "", "", nowhere, nowhere, Conduct.USUAL));
      files.publish(Status.checking("sample", Instant.now().toString()));
    }
  }
}
