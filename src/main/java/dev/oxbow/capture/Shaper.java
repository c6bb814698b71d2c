package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Namespace;
import dev.oxbow.select.Reshaper;
import dev.oxbow.select.Selection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Reduces an operation to what the target may know of it, before it is stored or used. */
final class Shaper {
  private static final int MOST_REMEMBERED = 10_000;

  /** Notes, and the storage engine's own containers. */
  private static final Set<String> WITHOUT_EFFECT = Set.of("n", "ci", "cu", "cd");

  private final Selection selection;
  private final Survey survey;
  private final Map<String, Optional<Reshaper>> byName = new HashMap<>();

  Shaper(Selection selection, Feed feed) {
    this.selection = selection;
    this.survey = new Survey(feed, selection, _ -> {});
  }

  /** Null if it is of no concern. An update with no body stands for "read this document again". */
  @Nullable Operation shaped(Operation operation) {
    if (WITHOUT_EFFECT.contains(operation.kind())) {
      return null;
    } else if (operation.isCommand() || operation.isAboutAView()) {
      return operation.command().equals("renameCollection")
              || selection.reaches(Namespace.parse(operation.ns()).database())
          ? operation
          : null;
    }
    if (byName.size() > MOST_REMEMBERED) {
      byName.clear();
    }
    Reshaper reshaper =
        byName
            .computeIfAbsent(
                operation.ns(),
                _ ->
                    Optional.of(operation.namespace())
                        .filter(survey::wants)
                        .map(selection::reshaperOf))
            .orElse(null);
    return reshaper == null
        ? null
        : reshaper.shape().changesDocuments() ? reshaped(operation, reshaper) : operation;
  }

  private static Operation reshaped(Operation write, Reshaper reshaper) {
    Doc id = reshaper.toTarget(write.key()).toDoc();
    // Of a shard key, only that there is one matters.
    Doc detail = write.detail().names().size() > 1 ? id.without().put("sharded", true).build() : id;
    Doc body = Doc.EMPTY;
    // Only the source can say whether a document matches a filter, or what a delta leaves of it.
    if (!reshaper.shape().filters() && write.body().has("_id")) {
      try {
        body = reshaper.apply(write.body());
      } catch (Halt _) {
        // The source may yet put the value right. If not, reading it again stops the job.
      }
    }
    return new Operation(
        write.timestamp(),
        body.isEmpty() ? "u" : write.kind(),
        write.ns(),
        write.uuid(),
        body,
        detail,
        write.entry());
  }
}
