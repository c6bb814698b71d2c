package dev.oxbow.ledger;

import static dev.oxbow.flow.Namespace.OXBOW_DATABASE;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Marker;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Session;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Writes to the ledger inside a session's transaction. Each transaction writes one marker, on
 * condition of the epoch, so that it cannot commit once another run has taken over.
 *
 * <p>A standalone server has no transactions. There the marker is written last, together with the
 * commands that must go with it, which are then run, and run again after a crash.
 */
public final class Entries {
  private final Ledger ledger;
  private final Session session;
  private final long epoch;
  private final boolean standalone;
  private final List<Doc> redo = new ArrayList<>();
  private @Nullable Checkpoint unwritten;

  Entries(Ledger ledger, Session session, long epoch) {
    this.ledger = ledger;
    this.session = session;
    this.epoch = epoch;
    this.standalone = ledger.target().server().isStandalone();
  }

  public long epoch() {
    return epoch;
  }

  public Session session() {
    return session;
  }

  /**
   * Commits the body's entries, or none but its dirty keys. After a failure, either may have
   * happened.
   */
  public void transact(Crew.Task body) throws InterruptedException {
    if (!standalone) {
      session.transact(body);
      return;
    }
    redo.clear();
    body.run();
    mark(
        Ledger.CHECKPOINT_SLOT,
        Doc.builder()
            .put("checkpoint", Objects.requireNonNull(unwritten).toDoc())
            .put("redo", Doc.builder().putDocs("commands", redo).build().toBase64()));
    redo.forEach(ledger::run);
  }

  public void mark(Checkpoint checkpoint) {
    unwritten = checkpoint;
    if (!standalone) {
      mark(Ledger.CHECKPOINT_SLOT, Doc.builder().put("checkpoint", checkpoint.toDoc()));
    }
  }

  public void markDone(Checkpoint.Plan plan, int lane, int slices) {
    mark(
        Ledger.laneSlot(lane),
        Doc.builder().put("plan", plan.id()).put("lane", lane).put("slices", slices));
  }

  private void mark(String slot, DocBuilder fields) {
    DocBuilder update =
        Commands.update(
            Ledger.MARKERS, ledger.marker(slot).put("epoch", epoch).build(), Commands.set(fields));
    if (Commands.count(
            session.run(OXBOW_DATABASE, standalone ? Commands.durable(update) : update.build()))
        != 1) {
      throw new Setback("the target no longer takes this run's writes");
    }
  }

  public void save(Handover handover) {
    run(Commands.update(Ledger.JOBS, ledger.jobId().build(), handover.toUpdate()));
  }

  public void save(JobRecord job) {
    run(Commands.update(Ledger.JOBS, ledger.jobId().build(), Commands.set(job.fields())));
  }

  public void save(Collection<CollectionRecord> records) {
    List<Doc> statements =
        records.stream()
            .map(record ->
                Commands.statement(Ledger.withId(record.spec().id()), record.toDoc(ledger.job()))
                    .put("upsert", true)
                    .build())
            .toList();
    Batches.split(statements, Doc::size)
        .forEach(batch -> run(Commands.update(Ledger.COLLECTIONS, batch)));
  }

  public void forget(UUID collection) {
    run(Commands.delete(Ledger.COLLECTIONS, Ledger.withId(collection)));
    forgetProgress(collection);
  }

  public void forgetProgress(UUID collection) {
    run(Commands.delete(Ledger.RANGES, Ledger.withId(collection)));
    run(Commands.delete(Ledger.DIRTY, Doc.builder().put("collection", collection).build()));
  }

  /** Before a job begins, or begins again. */
  public void forgetAll() {
    Stream.of(Ledger.COLLECTIONS, Ledger.RANGES, Ledger.DIRTY)
        .forEach(table -> run(Commands.delete(table, ledger.ofJob().build())));
  }

  public void addDirty(List<Marker.Dirty> groups) {
    ledger.insertsOf(groups).forEach(insert -> session.run(OXBOW_DATABASE, insert.build()));
  }

  public void removeDirty(List<Marker.Settled> groups) {
    for (List<UUID> ids :
        Batches.split(groups.stream().map(Marker.Settled::id).toList(), _ -> 16)) {
      run(Commands.delete(Ledger.DIRTY, Doc.builder().begin("_id").putUuids("$in", ids).build()));
    }
  }

  private void run(DocBuilder command) {
    if (standalone) {
      redo.add(command.build());
    } else {
      session.run(OXBOW_DATABASE, command.build());
    }
  }
}
