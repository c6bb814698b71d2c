package dev.oxbow.job;

import dev.oxbow.check.Findings;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Counter;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.ledger.Tasks;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Topology;
import dev.oxbow.time.Durations;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/** A job whose lead runs on another machine, as a command reaches it through its target. */
public final class FarJob implements Courier, AutoCloseable {
  private static final Duration LOOK_EVERY = Duration.ofMillis(150);
  private static final Duration SILENT_TOO_LONG = Duration.ofSeconds(5);
  private static final Duration LEAD_GONE_AFTER = Duration.ofSeconds(30);

  /** A request that has passed the checks of a sync. */
  public record Checked(SavedJob job, Leader.Mandate mandate) {
    /** From now on this machine knows the job. */
    public JobFiles save(Home home, String url) throws IOException, InterruptedException {
      JobFiles files = home.job(job.name());
      try (var _ = files.lock()) {
        files.save(new Whereabouts(Whereabouts.FORMAT, url));
        files.save(job);
      }
      return files;
    }
  }

  private final JobFiles files;
  private final Deployment target;
  private final Ledger ledger;
  private final Counter counter;

  public FarJob(JobFiles files, Endpoint endpoint) throws IOException, InterruptedException {
    this.files = files;
    target = Patience.connect(endpoint);
    ledger = new Ledger(target, files.name());
    counter = new Counter(ledger);
    if (!Patience.check(() -> Topology.identify(target)).isSameAs(files.saved().targetIdentity())) {
      target.close();
      throw new Refusal(
          endpoint.hosts() + " is not the target of the job " + files.name() + ". Check --target.");
    }
  }

  public static Checked check(
      SyncRequest request, Home home, Consent consent, Consumer<String> notices)
      throws IOException, InterruptedException {
    return Ends.with(
        request,
        home,
        ends -> {
          if (home.job(ends.name()).isRunning()) {
            throw home.job(ends.name()).alreadyRunning();
          }
          var findings = new Findings();
          Admission admission = Preflight.admit(request, ends, home, findings, consent);
          findings.messages(Findings.Severity.WARNING).forEach(notices);
          JobRecord stored = ends.stored();
          return new Checked(
              SavedJob.of(ends, request),
              new Leader.Mandate(
                  stored == null ? 0 : stored.surveyedAt(),
                  request.refresh(),
                  !admission.losses().isEmpty()));
        });
  }

  /** Brings this machine's files up to date, and says how long ago the lead last wrote its own. */
  private Optional<Duration> fetch() throws IOException, InterruptedException {
    Optional<Counter.Copies> copies = Patience.check(counter::copies);
    if (copies.isPresent()) {
      Clerk.restore(copies.get(), files);
    }
    return copies.map(found ->
        found
            .age()
            .minusSeconds(
                found.texts().getOrDefault("status", "").length() / Clerk.BYTES_A_SECOND));
  }

  /**
   * Whether the target is the applications'. If so, this machine's files say all that is left to
   * say.
   */
  public boolean isHandedOver() throws IOException, InterruptedException {
    if (Patience.check(ledger::handover).isEmpty()) {
      return false;
    }
    var _ = fetch();
    SavedJob job = files.saved();
    if (files.switchover().endOf(job).isEmpty()) {
      Position held = Patience.check(ledger::checkpoint).orElseThrow().position();
      files.change(state -> state.ended(job.sourceIdentity(), Switchover.End.at(held, null)));
    }
    files.publish(
        files
            .lastPublished()
            .unwatched(Phase.DONE, false, Patience.check(ledger::isConsistent), null));
    return true;
  }

  /** Kafka Connect calls a task stopped before that has let go. */
  public void awaitIdle() throws IOException, InterruptedException {
    var tasks = new Tasks(ledger, Patience.check(ledger::stored).map(JobRecord::lanes).orElse(0));
    for (long began = System.nanoTime(); Patience.check(tasks::anyRuns); Thread.sleep(LOOK_EVERY)) {
      if (System.nanoTime() - began > LEAD_GONE_AFTER.toNanos()) {
        throw new Refusal(
            "A task of the job "
                + files.name()
                + " still runs. See the workers' logs, and run the same command again.");
      }
    }
  }

  /** Whether a lead has it under way, with any refresh of this mandate begun. */
  public boolean isLed(Leader.Mandate mandate) throws IOException, InterruptedException {
    return Patience.check(() ->
        ledger.checkpointForLanes().isPresent()
            && Lease.isHeld(ledger)
            && !(mandate.refresh() && mandate.isOpen(ledger)));
  }

  /**
   * What whoever runs the tasks says of them.
   *
   * @param phase {@code paused} or {@code failed}
   */
  public record Standstill(Phase phase, boolean running, String why) {}

  public Status status(Optional<Standstill> standstill, List<String> warnings)
      throws IOException, InterruptedException {
    Optional<Duration> silence = fetch();
    Status last = files.lastPublished();
    Status shown = last;
    if (standstill.isPresent()) {
      shown =
          last.unwatched(
              standstill.get().phase, standstill.get().running, false, standstill.get().why);
    } else if (silence.isEmpty() || !last.running()) {
      shown = last.unwatched(Phase.CHECKING, true, false, "Kafka Connect to start its lead");
    } else if (silence.get().compareTo(SILENT_TOO_LONG) > 0) {
      shown =
          last.unwatched(
              last.phase(),
              true,
              false,
              "its lead, which has not reported for " + Durations.text(silence.get()));
    }
    shown = files.switchover().shownIn(shown, files.saved());
    return shown.with(shown.verification(), shown.cutover(), warnings);
  }

  @Override
  public Answer send(Order order, Consumer<String> progress)
      throws IOException, InterruptedException {
    UUID id =
        Patience.check(
            () -> counter.place(Json.compact(new Mailbox.Envelope(Answer.FORMAT, order))));
    long worked = 0;
    for (long heardAt = System.nanoTime();
        System.nanoTime() - heardAt < LEAD_GONE_AFTER.toNanos();
        Thread.sleep(LOOK_EVERY)) {
      Counter.Slip slip =
          Patience.resuming(
                  () -> {
                    counter.ask(id);
                    return counter.slips().stream().filter(one -> one.id().equals(id)).findAny();
                  })
              .orElseThrow(() ->
                  new Halt(
                      "The job gave the order up, as this command had fallen silent. Run it"
                          + " again."));
      if (slip.worked() != worked) {
        worked = slip.worked();
        heardAt = System.nanoTime();
        Answer answer = Json.read(slip.answer(), Answer.class, Answer.FORMAT);
        if (answer.outcome() != Answer.Outcome.WORKING) {
          counter.withdraw(id);
          var _ = fetch();
          return answer;
        }
        answer.lines().forEach(progress);
      }
    }
    counter.withdraw(id);
    throw new Halt(
        "The lead of the job "
            + files.name()
            + " does not answer. See `oxbow status`, and run the same command again.");
  }

  @Override
  public void close() {
    target.close();
  }
}
