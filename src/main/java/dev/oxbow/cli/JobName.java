package dev.oxbow.cli;

import dev.oxbow.job.Home;
import dev.oxbow.job.JobFiles;
import java.io.IOException;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Parameters;

/** The argument that picks a job. */
final class JobName {
  @Parameters(
      paramLabel = "NAME",
      arity = "0..1",
      description = "The job. May be left out when there is only one.")
  @Nullable String name;

  JobFiles find() throws IOException {
    return Home.fromEnvironment().find(name);
  }
}
