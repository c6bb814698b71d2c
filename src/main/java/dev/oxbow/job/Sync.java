package dev.oxbow.job;

import dev.oxbow.apply.Expiry;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Spool;
import dev.oxbow.capture.Throttle;
import dev.oxbow.check.Findings;
import dev.oxbow.cutover.Fence;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** A job that reaches both its deployments: check, take the lease, and run. */
public final class Sync extends Job {
  private volatile SyncRequest request;
  private Locks.@Nullable Held lock;
  private volatile @Nullable Desk desk;
  private volatile boolean ended;
  private final Home home;
  private final Reporter reporter;
  private final Consent consent;
  private boolean outrun;
  private @Nullable Standby standby;

  public Sync(SyncRequest request, Home home, Reporter reporter, Consent consent) {
    this.consent = consent;
    this.request = request;
    this.home = home;
    this.reporter = reporter;
  }

  /** Has it wait until no other process runs the job. Before it runs. */
  public void standBy(Standby wait) {
    if (request.refresh()) {
      throw new Refusal(
          "--refresh begins the job again, and a process with --standby goes on with it. Leave one"
              + " of them out.");
    }
    standby = wait;
  }

  @Override
  public boolean standsBy() {
    return standby != null && files().isEmpty();
  }

  @Override
  public List<Endpoint> endpoints() {
    return List.of(request.source(), request.target());
  }

  /** Has a job that runs in this process carry out an order. */
  public Answer order(Order order, Consumer<String> progress) throws InterruptedException {
    var answer = new AtomicReference<Answer>();
    order(order, progress, answer::set);
    return Objects.requireNonNull(answer.get());
  }

  /** The answer is delivered before a cutover lets the job end. */
  void order(Order order, Consumer<String> progress, Consumer<Answer> delivery)
      throws InterruptedException {
    Desk open;
    while ((open = desk) == null) {
      if (ended) {
        throw new Halt("The job has ended. See `oxbow status`.");
      }
      Thread.sleep(20);
    }
    open.handle(order, progress, delivery);
  }

  /** After a cutover that reverses the job, it goes on the other way. */
  @Override
  public Outcome run() throws IOException, InterruptedException {
    boolean turning = false;
    try {
      while (true) {
        SyncRequest current = request;
        try {
          Outcome outcome =
              standby != null && standsBy()
                  ? runInTurn(standby)
                  : Ends.with(current, home, this::run);
          if (request.equals(current) || stopRequested) {
            return outcome;
          }
          turning = true;
        } catch (Halt halt) {
          // The next preflight finds the gap too, and heals it.
          if (!outrun) {
            throw halt;
          }
          outrun = false;
          request = current.afterItsStart();
        }
      }
    } catch (Refusal refused) {
      if (turning) {
        throw new Halt(
            "The cutover is made, but the job could not be reversed. "
                + refused.getMessage()
                + " Then run `oxbow cutover --reverse`.");
      }
      throw refused;
    } finally {
      ended = true;
      if (lock != null) {
        lock.close();
      }
    }
  }

  private Outcome runInTurn(Standby wait) throws IOException, InterruptedException {
    while (true) {
      if (!Ends.with(
          request,
          home,
          ends -> wait.awaitTurn(ends, home.job(ends.name()), () -> stopRequested))) {
        throw new Halt("Stopped while standing by.");
      }
      try {
        // Pinned anew, as the wait may have been long.
        return Ends.with(
            request,
            home,
            ends -> {
              if (ends.stored() == null) {
                wait.requireMayBeMissing(ends.name());
              }
              return run(ends);
            });
      } catch (Refusal refused) {
        if (!standsBy() || !wasBeaten()) {
          throw refused;
        }
      }
    }
  }

  /** Whether another standby was quicker to take the job. */
  private boolean wasBeaten() throws IOException, InterruptedException {
    if (lock != null) {
      lock.close();
      lock = null;
    }
    return Ends.with(
        request,
        home,
        ends -> Patience.check(() -> Standby.isTaken(ends.ledger(), home.job(ends.name()))));
  }

  private Outcome run(Ends ends) throws IOException, InterruptedException {
    JobFiles files = home.job(ends.name());
    if (lock == null && files.isRunning()) {
      throw files.alreadyRunning();
    }
    var findings = new Findings();
    Admission admission = Preflight.admit(request, ends, home, findings, consent);
    var warnings = new Warnings();
    findings.messages(Findings.Severity.WARNING).forEach(warnings);
    lock = lock != null ? lock : files.lock();
    Reversal reversal = admission.reversal();
    if (reversal != null) {
      reversal.saveLateWrites(home, reporter);
    }
    if (reversal != null || files.switchover().fenced().contains(ends.targetIdentity().id())) {
      makeWayThroughFence(ends, files);
    }
    Ledger ledger = ends.ledger();
    Feed feed = ends.captured(admission.job());
    Endpoint elsewhere = request.mirror();
    try (Lease lease = takeLease(files, ledger, admission.job());
        var spool =
            new Spool(
                feed,
                request.selection(),
                request.conduct().trail().placeFor(files),
                Ends.trailId(admission.job(), ends.targetIdentity()),
                ends::requireSameSource,
                warnings);
        var mirror =
            elsewhere == null ? null : new CheckpointMirror(elsewhere, ends.name(), warnings)) {
      var census =
          new Census(
              ends,
              admission.afresh() || !files.exists() ? List.of() : files.status().collections());
      admit(files);
      files.forgetWhereabouts();
      files.wish(JobFiles.Wish.RUN);
      lease.reportResting(() -> !files.wishes(JobFiles.Wish.RUN));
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
              files.holder(),
              files,
              spool,
              ends.accounts(request, warnings),
              new WindowSize(),
              new Throttle(ends.source(), request.conduct().limits()),
              warnings,
              new AtomicBoolean(),
              new AtomicBoolean(Patience.check(ledger::handover).isPresent()));
      var duty = new Mirroring(setting, mirror, census);
      var terms = new Supervisor.Terms(files, request.until(), request.hasGoal(), warnings);
      desk = duty.desk();
      try {
        Status last = new Supervisor(duty, terms, reporter, this).supervise();
        duty.conclude();
        request = duty.wayBack().orElse(request);
        return terms.outcomeOf(files.switchover().shownIn(last, files.saved()));
      } catch (Halt halt) {
        outrun = request.mayHeal() && !setting.twoWay().get() && spool.hasLostTheRace();
        throw halt;
      } finally {
        desk = null;
      }
    }
  }

  /** The old source stays fenced if Oxbow's writes can pass. Otherwise the fence has to go. */
  private void makeWayThroughFence(Ends ends, JobFiles files)
      throws IOException, InterruptedException {
    var fence = new Fence(ends.target());
    if (Patience.check(() -> fence.stands() && !fence.letOxbowThrough())) {
      files.wish(JobFiles.Wish.RUN);
      reporter.notice(
          "The fence on "
              + request.target().hosts()
              + " would stop Oxbow too. It is lifted once no application has tried to write there"
              + " for 3 s.");
      var _ =
          Patience.resuming(() -> {
            fence.liftWhenLeftAlone(() -> {
              if (stopRequested || files.isAskedToStop()) {
                throw new Halt(
                    "Stopped with the fence in place. Go on with `oxbow cutover --reverse`.");
              }
            });
            return true;
          });
      files.change(state -> state.withFence(ends.targetIdentity(), false));
    }
  }

  static Lease takeLease(JobFiles files, Ledger ledger, JobRecord job)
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
        && !request.conduct().twoWay()
        && admission.collections().stream().anyMatch(record -> Expiry.concerns(record.spec()))) {
      reporter.notice(
          "Nothing expires on the target until `oxbow cutover`, `promote` or `remove` ends the"
              + " job.");
    }
  }
}
