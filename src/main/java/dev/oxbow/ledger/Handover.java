package dev.oxbow.ledger;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Commands;

/**
 * That applications may write to a job's target, and since when.
 *
 * @param since a position in the target's own history. The source has all that the target had
 *     there.
 * @param exact whether it has nothing later either, apart from what its own applications wrote
 */
public record Handover(Kind kind, Position since, boolean exact) {
  /** How that came about. */
  public enum Kind {
    /** Both sides take writes, and the job carries them both ways. */
    TWO_WAY,
    CUT_OVER,
    PROMOTED
  }

  static Handover fromDoc(Doc stored) {
    return new Handover(
        Kind.valueOf(stored.text("kind")),
        Position.fromDoc(stored.child("since")),
        stored.isTrue("exact"));
  }

  /** Whether the job must never write to this target again. */
  public boolean isFinal() {
    return kind != Kind.TWO_WAY;
  }

  Doc toUpdate() {
    return Commands.set(
        Doc.builder()
            .begin("handover")
            .put("kind", kind.name())
            .put("since", since.toDoc())
            .put("exact", exact));
  }
}
