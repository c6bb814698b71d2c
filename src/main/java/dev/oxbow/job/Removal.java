package dev.oxbow.job;

import dev.oxbow.accounts.AccountWriter;
import dev.oxbow.apply.Expiry;
import dev.oxbow.apply.Undo;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Crew;
import dev.oxbow.ledger.AccountRecords;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Side;
import dev.oxbow.mongo.Topology;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;

/**
 * Ends a job for good, with or without the data that it wrote. Either can be run again if it is
 * interrupted.
 */
public final class Removal {

  private interface Work {
    void on(Ledger ledger, JobRecord job) throws IOException, InterruptedException;
  }

  private final JobFiles files;
  private final Endpoint endpoint;
  private final Function<Side, Endpoint> endpoints;
  private final Consent consent;

  /**
   * @param endpoints is asked for the source only if the job has left something there
   */
  public Removal(JobFiles files, Function<Side, Endpoint> endpoints, Consent consent) {
    this.endpoints = endpoints;
    this.files = files;
    this.endpoint = endpoints.apply(Side.TARGET);
    this.consent = consent;
  }

  /** Takes away what the job wrote, and nothing else. */
  public void reset() throws IOException, InterruptedException {
    withJob((ledger, job) -> {
      if (Patience.check(ledger::handover).isPresent()) {
        throw new Refusal(
            "Applications write to the target of the job "
                + job.name()
                + ", and a reset would drop their data. End the job with `oxbow remove "
                + job.name()
                + "`, which keeps it.");
      }
      List<CollectionRecord> records = Patience.check(ledger::collections);
      var lines =
          new ArrayList<>(
              List.of("Resetting the job " + job.name() + " will, on " + endpoint.hosts() + ":"));
      records.stream().map(record -> "  " + Undo.describe(record)).sorted().forEach(lines::add);
      var accounts = new AccountRecords(ledger);
      Patience.check(accounts::digests).keySet().stream()
          .sorted()
          .forEach(account -> lines.add("  drop the " + account));
      lines.add("  forget the job and its checkpoint");
      consent.require(lines);
      finish(
          ledger,
          job,
          () -> {
            ledger.collections().forEach(new Undo(ledger)::undo);
            new AccountWriter(ledger.target()).dropAll(accounts);
          });
    });
  }

  /** Leaves the data as it is, and lets its TTL indexes expire documents again. */
  public void remove() throws IOException, InterruptedException {
    withJob((ledger, job) -> {
      boolean handedOver = Patience.check(ledger::handover).isPresent();
      if (!handedOver && !Patience.check(ledger::isConsistent)) {
        consent.require(
            List.of(
                "The job "
                    + job.name()
                    + " has not finished its copy or its catching up. "
                    + "Removing it leaves data on "
                    + endpoint.hosts()
                    + " that no job can complete; "
                    + "`oxbow reset` takes that data away instead."));
      }
      finish(
          ledger,
          job,
          () ->
              ledger.collections().stream()
                  .filter(_ -> !handedOver)
                  .forEach(record -> Expiry.release(ledger.target(), record)));
    });
  }

  /** For a job whose target is gone: deletes only what this machine knows of it. */
  public static void forget(JobFiles files) throws IOException, InterruptedException {
    if (files.exists() && files.switchover().fencedSides(files.saved()).contains(Side.SOURCE)) {
      throw new Refusal(
          "The job "
              + files.name()
              + " has fenced its source. Lift that first with `oxbow unfence "
              + files.name()
              + "`.");
    }
    try (var _ = files.lock()) {
      files.delete();
    }
  }

  private void withJob(Work work) throws IOException, InterruptedException {
    if (files.isRunning()) {
      throw files.alreadyRunning();
    }
    try (Deployment target = Patience.connect(endpoint)) {
      Identity identity = Patience.check(() -> Topology.identify(target));
      Optional<Identity> pinned = files.savedIfAny().map(SavedJob::targetIdentity);
      if (pinned.isPresent()
          && !identity.isSameAs(pinned.get())
          && !identity.replaces(pinned.get())) {
        throw new Refusal(
            "The job "
                + files.name()
                + " writes to "
                + String.join(",", pinned.get().hosts())
                + ", not to "
                + endpoint.hosts()
                + ". Check --target.");
      }
      List<JobRecord> jobs = Patience.check(() -> Ledger.jobs(target));
      Optional<JobRecord> job =
          jobs.stream().filter(stored -> stored.name().equals(files.name())).findAny();
      if (job.isEmpty() && pinned.isEmpty()) {
        throw new Refusal(
            "The target has no job named "
                + files.name()
                + ". It has: "
                + jobs.stream().map(JobRecord::name).toList()
                + ".");
      }
      if (job.isEmpty() || !identity.isSameAs(pinned.orElse(identity))) {
        forget(files);
      } else {
        work.on(new Ledger(target, files.name()), job.get());
      }
    }
  }

  private void finish(Ledger ledger, JobRecord job, Runnable work)
      throws IOException, InterruptedException {
    var _ = Fences.liftAll(files, endpoints);
    if (files.exists()
        && Patience.check(ledger::handover).filter(handover -> !handover.isFinal()).isPresent()) {
      try (Deployment source = Patience.connect(endpoints.apply(Side.SOURCE))) {
        var _ =
            Patience.check(() -> {
              TwoWayRun.forgetWayBack(source, job.name());
              return true;
            });
      }
    }
    try (var _ = files.lock();
        Lease lease = Patience.check(() -> Lease.take(ledger, job, files.holder()));
        var keeper = new Crew()) {
      keeper.start(lease::keep);
      lease.beginEpoch(0).close();
      ledger.redo();
      work.run();
      ledger.delete();
      files.delete();
    } catch (ServerError failed) {
      throw new Halt(failed.withNextStep());
    }
  }
}
