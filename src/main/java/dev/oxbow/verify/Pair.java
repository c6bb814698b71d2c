package dev.oxbow.verify;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Owners;
import dev.oxbow.mongo.Commands;
import dev.oxbow.select.Reshaper;
import dev.oxbow.select.Shape;
import java.nio.charset.StandardCharsets;
import java.util.Collection;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A source collection and the one that stands for it on the target.
 *
 * @param owner the job that writes it from this source, if one does
 */
record Pair(CollectionSpec spec, UUID targetUuid, Reshaper reshaper, Jobs.@Nullable Owner owner) {
  /**
   * Stays the same through renames and a reversal, and changes if either side or the shape does.
   */
  String id() {
    Shape shape = reshaper.shape();
    return Stream.of(spec.sourceUuid(), targetUuid).sorted().toList()
        + (shape.changesDocuments()
            ? UUID.nameUUIDFromBytes(shape.toString().getBytes(StandardCharsets.UTF_8)).toString()
            : "");
  }

  DocBuilder findOnSource(List<Key> keys) {
    return Commands.find(spec.storage(spec.sourceName()).collection(), reshaper.filterFor(keys));
  }

  DocBuilder findOnTarget() {
    return Doc.builder().put("find", spec.storage(spec.namespace()).collection());
  }

  DocBuilder findOnTarget(List<Key> keys) {
    return findOnTarget().put("filter", Key.anyOf(keys));
  }

  boolean isMerged() {
    return owner != null && owner.record().origin() == CollectionRecord.Origin.MERGED;
  }

  /** Those of these keys on the target that are not some other source's. */
  Set<Key> own(Collection<Key> keys) {
    return owner != null && isMerged()
        ? new Owners(owner.ledger(), owner.record()).own(keys)
        : Set.copyOf(keys);
  }
}
