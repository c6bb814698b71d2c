package dev.oxbow.cli;

import dev.oxbow.job.Home;
import dev.oxbow.job.JobFiles;
import dev.oxbow.job.SavedJob;
import dev.oxbow.job.Status;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(name = "list", description = "List the jobs that have run on this machine.")
final class ListCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException {
    var rows = new ArrayList<List<String>>();
    for (JobFiles job : Home.fromEnvironment().jobs()) {
      Status status = job.status();
      SavedJob saved = job.saved();
      rows.add(
          List.of(
              job.name(),
              status.phase().toString(),
              status.running() ? "yes" : "no",
              Text.lag(status),
              saved.source(),
              saved.target()));
    }
    if (rows.isEmpty()) {
      System.out.println("No jobs. Start one with `oxbow sync`.");
    } else {
      rows.addFirst(List.of("NAME", "PHASE", "RUNNING", "LAG", "SOURCE", "TARGET"));
      Text.table(rows);
    }
    return ExitCode.DONE;
  }
}
