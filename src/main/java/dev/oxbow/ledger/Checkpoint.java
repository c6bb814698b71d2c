package dev.oxbow.ledger;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import java.util.List;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * How far the target has come.
 *
 * @param applied the changes that the job has applied in all its runs
 * @param wasConsistent whether the target has ever been consistent, which is when a delay begins
 * @param plan a window beyond the position that some lanes may have committed
 * @param pendingDdl a command that the position has passed, and that the target may not have run
 *     yet
 * @param horizon how far the lanes of a divided job may go
 */
public record Checkpoint(
    Position position,
    long applied,
    boolean wasConsistent,
    @Nullable Plan plan,
    @Nullable PendingDdl pendingDdl,
    @Nullable Horizon horizon) {
  /**
   * A window that is split into lanes. It starts at the checkpoint.
   *
   * @param bounds between its slices
   */
  public record Plan(UUID id, Position to, int lanes, List<String> bounds) {}

  /**
   * A command that is safe to repeat until the next step.
   *
   * @param uuid that of the collection which it is meant for
   */
  public record PendingDdl(Namespace subject, UUID uuid, Doc command) {}

  /**
   * The lead's word to lanes that run elsewhere. No DDL lies between the checkpoint and it.
   *
   * @param through the last timestamp that they may apply
   * @param epoch that of the run which gave it. It is void in any other.
   * @param terms stands for the collections and the dirty keys that lanes are to start from; null
   *     while those change
   */
  public record Horizon(long through, long epoch, @Nullable UUID terms) {}

  public static Checkpoint at(Position position) {
    return new Checkpoint(position, 0, false, null, null, null);
  }

  static Checkpoint fromDoc(Doc stored) {
    Doc plan = stored.child("plan");
    Doc ddl = stored.child("pendingDdl");
    Doc horizon = stored.child("horizon");
    return new Checkpoint(
        Position.fromDoc(stored.child("position")),
        stored.get("applied").asLong(),
        stored.isTrue("wasConsistent"),
        plan.isEmpty()
            ? null
            : new Plan(
                plan.get("id").asUuid(),
                Position.fromDoc(plan.child("to")),
                plan.get("lanes").asInt(),
                plan.strings("bounds")),
        ddl.isEmpty()
            ? null
            : new PendingDdl(
                Namespace.parse(ddl.text("subject")),
                ddl.get("uuid").asUuid(),
                Doc.fromBase64(ddl.text("command"))),
        horizon.isEmpty()
            ? null
            : new Horizon(
                horizon.get("through").asLong(),
                horizon.number("epoch"),
                horizon.has("terms") ? horizon.get("terms").asUuid() : null));
  }

  public Checkpoint advancedTo(Position reached, int changes) {
    return new Checkpoint(
        reached,
        applied + changes,
        wasConsistent,
        plan != null && plan.to.isAfter(reached) ? plan : null,
        null,
        horizon);
  }

  public Checkpoint consistent() {
    return new Checkpoint(position, applied, true, plan, pendingDdl, horizon);
  }

  public Checkpoint planning(Plan next) {
    return new Checkpoint(position, applied, wasConsistent, next, null, horizon);
  }

  public Checkpoint pending(@Nullable PendingDdl ddl) {
    return new Checkpoint(position, applied, wasConsistent, plan, ddl, horizon);
  }

  public Checkpoint allowing(Horizon next) {
    return new Checkpoint(position, applied, wasConsistent, plan, pendingDdl, next);
  }

  /** Whether it lies between windows and between source transactions, with no DDL half done. */
  public boolean isClean() {
    return plan == null
        && pendingDdl == null
        && position.isBetweenTransactions()
        && !furthest().isAfter(position);
  }

  /** The furthest that any part of the target may have come. */
  public Position furthest() {
    Position own = plan == null ? position : plan.to;
    return horizon == null || own.covers(horizon.through) ? own : Position.after(horizon.through);
  }

  Doc toDoc() {
    var doc =
        Doc.builder()
            .put("position", position.toDoc())
            .put("applied", applied)
            .put("wasConsistent", wasConsistent);
    if (plan != null) {
      doc.begin("plan")
          .put("id", plan.id)
          .put("to", plan.to.toDoc())
          .put("lanes", plan.lanes)
          .putStrings("bounds", plan.bounds)
          .end();
    }
    if (horizon != null) {
      doc.begin("horizon")
          .putTimestamp("through", horizon.through)
          .put("epoch", horizon.epoch)
          .put("terms", horizon.terms)
          .end();
    }
    if (pendingDdl != null) {
      doc.begin("pendingDdl")
          .put("subject", pendingDdl.subject.toString())
          .put("uuid", pendingDdl.uuid)
          .put("command", pendingDdl.command.toBase64());
    }
    return doc.build();
  }
}
