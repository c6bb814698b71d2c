package dev.oxbow.ledger;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.CollectionSpec;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * One of a job's collections.
 *
 * @param targetUuid null until the collection exists on the target
 */
public record CollectionRecord(
    CollectionSpec spec, @Nullable UUID targetUuid, Origin origin, Stage stage) {
  /** Whose the target collection is, which decides what {@code reset} may do to it. */
  public enum Origin {
    CREATED,
    FOUND_EMPTY,
    ADOPTED,
    /** Others write to it too, and the ledger says which documents are this job's. */
    MERGED
  }

  /** How far it is from taking changes. */
  public enum Stage {
    /** Its documents are to be read from the source. */
    COPYING,
    /** It holds an earlier copy, which is to be compared with the source. */
    REFRESHING,
    /** Someone else filled it, so every change up to the job's start is in doubt. */
    ADOPTING,
    COPIED,
    /** The source has dropped it, and the operator wanted that skipped. */
    KEPT;

    public boolean readsSource() {
      return this == COPYING || this == REFRESHING;
    }
  }

  static CollectionRecord fromDoc(Doc stored) {
    Field targetUuid = stored.find("targetUuid");
    return new CollectionRecord(
        CollectionSpec.fromDoc(Doc.fromBase64(stored.text("spec"))),
        targetUuid == null ? null : targetUuid.asUuid(),
        Origin.valueOf(stored.get("origin").asString()),
        Stage.valueOf(stored.get("stage").asString()));
  }

  public CollectionRecord with(CollectionSpec changed) {
    return new CollectionRecord(changed, targetUuid, origin, stage);
  }

  public CollectionRecord placedAs(UUID uuid) {
    return new CollectionRecord(spec, uuid, origin, stage);
  }

  public CollectionRecord at(Stage next) {
    return new CollectionRecord(spec, targetUuid, origin, next);
  }

  Doc toDoc(String job) {
    return Doc.builder()
        .put("_id", spec.id())
        .put("job", job)
        .put("namespace", spec.namespace().toString())
        .put("spec", spec.toDoc().toBase64())
        .put("targetUuid", targetUuid)
        .put("origin", origin.name())
        .put("stage", stage.name())
        .build();
  }
}
