package dev.oxbow.job;

import dev.oxbow.apply.Expiry;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Namespace;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.CollectionRecord.Origin;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Topology;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.Consumer;

/**
 * Ends a job for good, with or without the data that it wrote. Either can be run again if it is
 * interrupted.
 */
public final class Removal {
  /** Shows the operator what is about to happen, and throws a {@link Refusal} unless they agree. */
  public interface Consent {
    void require(List<String> lines);
  }

  private interface Work {
    void on(Ledger ledger, JobRecord job) throws IOException, InterruptedException;
  }

  private final JobFiles files;
  private final Endpoint endpoint;
  private final Consent consent;

  public Removal(JobFiles files, Endpoint target, Consent consent) {
    this.files = files;
    this.endpoint = target;
    this.consent = consent;
  }

  /** Takes away what the job wrote, and nothing else. */
  public void reset() throws IOException, InterruptedException {
    withJob((ledger, job) -> {
      List<CollectionRecord> records = Patience.check(ledger::collections);
      var lines =
          new ArrayList<>(
              List.of("Resetting the job " + job.name() + " will, on " + endpoint.hosts() + ":"));
      records.stream().map(Removal::fate).sorted().forEach(lines::add);
      lines.add("  forget the job and its checkpoint");
      consent.require(lines);
      finish(ledger, job, record -> undo(ledger.target(), record));
    });
  }

  /** Leaves the data as it is, and lets its TTL indexes expire documents again. */
  public void remove() throws IOException, InterruptedException {
    withJob((ledger, job) -> {
      if (!Patience.check(ledger::isConsistent)) {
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
      finish(ledger, job, record -> Expiry.release(ledger.target(), record));
    });
  }

  /** For a job whose target is gone: deletes only what this machine knows of it. */
  public static void forget(JobFiles files) throws IOException, InterruptedException {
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

  private void finish(Ledger ledger, JobRecord job, Consumer<CollectionRecord> action)
      throws IOException, InterruptedException {
    try (var _ = files.lock();
        Lease lease = Patience.check(() -> Lease.take(ledger, job, files.holder()));
        var keeper = new Crew()) {
      keeper.start(lease::keep);
      var _ = lease.beginEpoch(List.of(), 0);
      ledger.collections().forEach(action);
      ledger.delete();
      files.delete();
    } catch (ServerError failed) {
      throw new Halt(failed.withNextStep());
    }
  }

  private static String fate(CollectionRecord record) {
    Namespace name = record.spec().namespace();
    return switch (record.origin()) {
      case CREATED -> "  drop " + name;
      case FOUND_EMPTY -> "  empty " + name + ", which was there, empty, before the job";
      case ADOPTED -> "  keep " + name + ", which was filled before the job";
    };
  }

  private static void undo(Deployment target, CollectionRecord record) {
    Namespace name = record.spec().namespace();
    var catalog = new Catalog(target);
    // A run can be killed between creating a collection and noting its UUID. Nothing was written to
    // it then.
    UUID uuid =
        record.targetUuid() != null
            ? record.targetUuid()
            : catalog
                .find(name)
                .filter(_ -> catalog.isEmpty(name))
                .map(Catalog.Entry::uuid)
                .orElse(null);
    if (record.origin() != Origin.CREATED) {
      Expiry.release(target, record);
    }
    if (uuid != null && record.origin() != Origin.ADOPTED) {
      var _ =
          Catalog.underCurrentName(
              name,
              current -> {
                DocBuilder command =
                    record.origin() == Origin.CREATED
                        ? Doc.builder().put("drop", current)
                        : Commands.delete(current, Doc.EMPTY);
                return target.run(
                    name.database(), Commands.durable(command.put("collectionUUID", uuid)));
              });
    }
  }
}
