package dev.oxbow.cli;

import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.failure.Refusal;
import dev.oxbow.job.Answer;
import dev.oxbow.job.Conduct;
import dev.oxbow.job.FarJob;
import dev.oxbow.job.Home;
import dev.oxbow.job.JobFiles;
import dev.oxbow.job.Json;
import dev.oxbow.job.Mode;
import dev.oxbow.job.SearchCommands;
import dev.oxbow.job.SendRequest;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.job.TrailOptions;
import dev.oxbow.job.Verification;
import dev.oxbow.mongo.Side;
import dev.oxbow.time.Until;
import dev.oxbow.tunnel.Address;
import dev.oxbow.verify.Verdict;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

@Command(
    name = "verify",
    description = {
      "Compare collections, options, indexes, accounts and every document, both ways.",
      "Name a job, or give any two deployments and a selection. Writes may go on meanwhile."
    })
final class VerifyCommand implements Callable<Integer> {
  private static final int MOST_SHOWN = 50;

  @Mixin private JobName job = new JobName();
  @Mixin private PairOptions pair = new PairOptions();

  @Option(names = "--repair", description = "Write to the target what differs.")
  private boolean repair;

  @Option(
      names = "--full",
      description = "Read every document, not only those changed since the last pass.")
  private boolean full;

  @Option(
      names = "--by-value",
      description = "Without a job: pass over the order of fields and the types of numbers.")
  private boolean byValue;

  @Option(
      names = "--max-lag",
      paramLabel = "DURATION",
      description =
          "Without a job: the longest that another tool takes to carry a change. Default: 5s.")
  private @Nullable String maxLag;

  @Option(names = "--json", description = "Print the result as JSON.")
  private boolean json;

  @Mixin private Asking asking = new Asking();

  @Override
  public Integer call() throws IOException, InterruptedException {
    Answer answer;
    try (var progress = new Progress()) {
      var verification = new Verification(full, repair, asking, progress);
      boolean ofJob =
          job.name != null
              || (pair.source == null
                  && pair.target == null
                  && !pair.selects()
                  && (!Home.fromEnvironment().jobs().isEmpty()
                      || Secrets.given(Side.SOURCE, null).isEmpty()));
      answer = ofJob ? ofJob(verification, progress) : between(verification, progress);
    }
    return print(answer, json);
  }

  static int print(Answer answer, boolean json) {
    Verdict verdict = answer.verdict();
    if (verdict != null && json) {
      System.out.println(Json.pretty(verdict));
    } else if (verdict != null) {
      linesOf(verdict).forEach(line -> System.out.println(Text.oneLine(line)));
    }
    return ExitCode.of(answer);
  }

  private Answer ofJob(Verification verification, Progress progress)
      throws IOException, InterruptedException {
    if (pair.selects() || byValue || maxLag != null || pair.accounts != null || pair.rate != null) {
      throw new Refusal(
          "A job is verified with its own selection, accounts and rate, and byte for byte. Leave"
              + " those options out, or give --source and --target in place of the job's name.");
    }
    JobFiles files = job.find();
    var secrets = new SavedSecrets();
    secrets.source = pair.source;
    secrets.target = pair.target;
    if (files.saved().searches()) {
      return secrets.ofSearch(files, pair.maskKey, asking, progress).verify(repair);
    }
    try (FarJob far = Submitted.reach(files, pair.target).orElse(null)) {
      if (far != null) {
        return verification.by(far);
      }
    }
    return verification.ofJob(
        Home.fromEnvironment(),
        files.direct("Where both can be reached, verify them by --source and --target."),
        () -> secrets.request(files.saved(), pair.maskKey));
  }

  private Answer between(Verification verification, Progress progress)
      throws IOException, InterruptedException {
    var conduct =
        new Conduct(
            DdlPolicy.APPLY_ALL,
            pair.accounts,
            Duration.ZERO,
            pair.rate,
            pair.maxLoad,
            false,
            false,
            TrailOptions.USUAL);
    Duration lag =
        maxLag == null ? Verification.USUAL_MAX_LAG : Conduct.durationOf("--max-lag", maxLag);
    Address engine =
        Secrets.address(Side.TARGET, pair.target).filter(Address::isSearch).orElse(null);
    if (engine != null && repair) {
      throw new Refusal(
          "Only a job writes to a search engine. Name it in place of --source and --target, or run"
              + " sync with --adopt.");
    } else if (engine != null) {
      return SearchCommands.verify(
          Home.fromEnvironment(),
          new SendRequest(
              Secrets.required(Side.SOURCE, pair.source),
              engine,
              pair.selection(),
              null,
              Mode.ALL,
              null,
              new Until.Stopped(),
              pair.parallelism,
              conduct,
              null,
              false,
              SendRequest.Compare.NO),
          lag,
          progress);
    }
    SyncRequest request =
        SyncRequest.usual(
                Secrets.required(Side.SOURCE, pair.source),
                Secrets.required(Side.TARGET, pair.target),
                pair.selection(),
                null)
            .with(conduct, pair.parallelism);
    return verification.between(Home.fromEnvironment(), request, byValue, lag);
  }

  private static List<String> linesOf(Verdict verdict) {
    var lines = new ArrayList<String>();
    verdict.differences().stream()
        .limit(MOST_SHOWN)
        .forEach(difference -> lines.add(difference.toString()));
    if (verdict.differenceCount() > lines.size()) {
      lines.add("and " + Text.count(verdict.differenceCount() - lines.size()) + " more");
    }
    verdict.unchecked().forEach(what -> lines.add("Not checked: " + what));
    verdict.notes().forEach(note -> lines.add("Note: " + note));
    lines.add(
        "Compared "
            + Text.count(verdict.collections())
            + " collections "
            + (verdict.byValue()
                ? "by value, and not by field order or number type"
                : "byte for byte")
            + ": "
            + Text.count(verdict.documentsScanned())
            + " documents scanned and "
            + Text.count(verdict.documentsRechecked())
            + " looked at again, in a pass that began at "
            + verdict.fullPassBegan()
            + ".");
    if (verdict.repaired() > 0) {
      lines.add("Repaired " + Text.count(verdict.repaired()) + ".");
    }
    lines.add(
        verdict.equal()
            ? "Source and target are equal."
            : verdict.differenceCount() == 0
                ? "No difference was found, but not everything was checked."
                : "The target DIFFERS in "
                    + Text.count(verdict.differenceCount())
                    + (verdict.differenceCount() == 1 ? " place." : " places."));
    return lines;
  }
}
