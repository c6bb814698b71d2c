package dev.oxbow.ledger;

import static dev.oxbow.flow.Namespace.OXBOW_DATABASE;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Marker;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Session;
import java.util.Collection;
import java.util.List;
import java.util.UUID;

/**
 * Writes to the ledger inside a session's transaction. Each transaction writes one marker, on
 * condition of the epoch, so that it cannot commit once another run has taken over.
 */
public final class Entries {
  private final Ledger ledger;
  private final Session session;
  private final long epoch;

  public Entries(Ledger ledger, Session session, long epoch) {
    this.ledger = ledger;
    this.session = session;
    this.epoch = epoch;
  }

  public Session session() {
    return session;
  }

  public void mark(Checkpoint checkpoint) {
    mark(Ledger.CHECKPOINT_SLOT, Doc.builder().put("checkpoint", checkpoint.toDoc()));
  }

  public void markDone(Checkpoint.Plan plan, int lane) {
    mark(Ledger.laneSlot(lane), Doc.builder().put("plan", plan.id()).put("lane", lane));
  }

  private void mark(String slot, DocBuilder fields) {
    Doc mine = ledger.marker(slot).put("epoch", epoch).build();
    if (Commands.count(run(Commands.update(Ledger.MARKERS, mine, Commands.set(fields)))) != 1) {
      throw new Setback("the target no longer takes this run's writes");
    }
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
    run(Commands.delete(Ledger.RANGES, Ledger.withId(collection)));
    run(Commands.delete(Ledger.DIRTY, Doc.builder().put("collection", collection).build()));
  }

  public void addDirty(List<Marker.Dirty> groups) {
    List<Doc> documents =
        groups.stream()
            .map(group -> group.toDoc().without().put("job", ledger.job()).build())
            .toList();
    Batches.split(documents, Doc::size).forEach(batch -> run(Commands.insert(Ledger.DIRTY, batch)));
  }

  public void removeDirty(List<Marker.Settled> groups) {
    for (List<UUID> ids :
        Batches.split(groups.stream().map(Marker.Settled::id).toList(), _ -> 16)) {
      run(Commands.delete(Ledger.DIRTY, Doc.builder().begin("_id").putUuids("$in", ids).build()));
    }
  }

  private Doc run(DocBuilder command) {
    return session.run(OXBOW_DATABASE, command.build());
  }
}
