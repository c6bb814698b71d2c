package dev.oxbow.job;

import dev.oxbow.apply.Expiry;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.capture.Throttle;
import dev.oxbow.check.Findings;
import dev.oxbow.failure.Refusal;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import java.io.IOException;
import java.time.Instant;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.stream.Stream;

/** A job from the request to its end: check, take the lease, and run. */
public final class Sync {
  /**
   * How a sync ended, if it did not fail.
   *
   * @param finished false if it was stopped with work left that it had been asked to finish
   */
  public record Outcome(Status status, boolean finished) {}

  private final SyncRequest request;
  private final Home home;
  private final Reporter reporter;
  private final Consent consent;
  private volatile boolean stopRequested;
  private volatile boolean admitted;

  public Sync(SyncRequest request, Home home, Reporter reporter, Consent consent) {
    this.consent = consent;
    this.request = request;
    this.home = home;
    this.reporter = reporter;
  }

  /**
   * Asks it, from any thread, to end after the commit in progress. Says whether there can be one to
   * wait for.
   */
  public boolean stop() {
    stopRequested = true;
    return admitted;
  }

  public Outcome run() throws IOException, InterruptedException {
    try (Deployment source = Patience.connect(request.source());
        Deployment target = Patience.connect(request.target())) {
      Ends ends = Patience.check(() -> Ends.pin(source, target, request.name(), home));
      JobFiles files = home.job(ends.name());
      if (files.isRunning()) {
        throw files.alreadyRunning();
      }
      var ledger = new Ledger(target, ends.name());
      var findings = new Findings();
      Admission admission = Patience.check(() -> Preflight.run(request, ends, home, findings));
      Refusal.ifAny(findings.messages(Findings.Severity.BLOCKER));
      if (!admission.losses().isEmpty()) {
        consent.require(
            Stream.concat(
                    Stream.of("The refresh will, on " + request.target().hosts() + ":"),
                    admission.losses().stream().map(loss -> "  " + loss))
                .toList());
      }
      var warnings = new Warnings();
      findings.messages(Findings.Severity.WARNING).forEach(warnings);
      try (var _ = files.lock();
          Lease lease = takeLease(files, ledger, admission.job())) {
        admitted = true;
        files.wish(JobFiles.Wish.RUN);
        files.publish(Status.checking(ends.name(), Instant.now().toString()));
        files.save(SavedJob.of(ends, request));
        announce(admission);
        var setting =
            new Run.Setting(
                request,
                ends,
                admission,
                ledger,
                lease,
                files.directory(),
                new WindowSize(),
                new Throttle(source, request.conduct().limits()),
                warnings,
                new AtomicBoolean());
        Status last = new Supervisor(setting, files, reporter, () -> stopRequested).supervise();
        boolean openEnded = !request.hasGoal() && request.until() instanceof Until.Stopped;
        return new Outcome(last, last.phase() == Phase.DONE || openEnded);
      }
    }
  }

  private static Lease takeLease(JobFiles files, Ledger ledger, JobRecord job)
      throws IOException, InterruptedException {
    try {
      return Patience.check(() -> Lease.take(ledger, job, files.holder()));
    } catch (Refusal refused) {
      if (!files.exists()) {
        files.delete();
      }
      throw refused;
    }
  }

  private void announce(Admission admission) {
    admission.notices().forEach(reporter::notice);
    if (request.until() instanceof Until.Time(SourceTime until)) {
      reporter.notice("--until is " + until + ".");
    }
    if (request.mode() != Mode.COPY
        && admission.collections().stream().anyMatch(record -> Expiry.concerns(record.spec()))) {
      reporter.notice("Nothing expires on the target until `oxbow remove` ends the job.");
    }
  }
}
