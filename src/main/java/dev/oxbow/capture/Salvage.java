package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Step;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.select.Selection;
import dev.oxbow.trail.Damage;
import dev.oxbow.trail.Records;
import dev.oxbow.trail.Trail;
import dev.oxbow.trail.TrailReader;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * Takes from a job's trail what can be applied when its source is gone. That ends before the first
 * DDL, or the first change that only the source could explain.
 */
public final class Salvage {
  private final Trail.Place place;
  private final UUID id;
  private final Position start;
  private final Selection selection;
  private final Map<Namespace, CollectionSpec> collections = new HashMap<>();
  private Position end;
  private Position last;
  private boolean wasWhole = true;
  private long left;
  private @Nullable String damage;

  /**
   * Finds how far that is.
   *
   * @param collections all of them consistent at the start
   */
  public Salvage(
      Trail.Place place,
      UUID id,
      Position start,
      Selection selection,
      List<CollectionSpec> collections,
      boolean sharded)
      throws IOException, InterruptedException {
    this.place = place;
    this.id = id;
    this.start = start;
    this.selection = selection;
    collections.forEach(spec -> this.collections.put(spec.sourceName(), spec));
    end = start;
    last = start;
    forEach((record, position) -> {
      boolean concerns =
          Records.typeOf(record).equals("operation") && concerns(Operation.of(record));
      if (concerns
          && (left > 0
              || changeOf(record).isEmpty()
              || (sharded && (record.has("txnNumber") || record.text("op").equals("d"))))) {
        left++;
      }
      // Everything of an earlier time lies behind.
      if (position.timestamp() > last.timestamp() && wasWhole) {
        end = Position.after(last.timestamp());
      }
      wasWhole = left == 0;
      last = position;
      end = wasWhole && position.isBetweenTransactions() ? position : end;
    });
  }

  private interface Visit {
    void of(Doc record, Position position) throws InterruptedException;
  }

  private void forEach(Visit visit) throws IOException, InterruptedException {
    try {
      Long first =
          Spool.startsOf(place, id).descendingMap().entrySet().stream()
              .filter(segment -> !segment.getValue().isAfter(start))
              .map(Map.Entry::getKey)
              .findFirst()
              .orElse(null);
      if (first == null) {
        return;
      }
      var reader = new TrailReader(place.segments(), first);
      for (var frame = reader.next(); frame.isPresent(); frame = reader.next()) {
        for (Doc record : place.packer().records(frame.get())) {
          if (Position.fromDoc(record).isAfter(start)) {
            visit.of(record, Position.fromDoc(record));
          }
        }
      }
    } catch (Damage found) {
      damage = found.finding();
    }
  }

  private boolean concerns(Operation operation) {
    return !operation.isCommand()
        || (!DdlFollower.WITHOUT_EFFECT.contains(operation.command())
            && (selection.contains(operation.namespace())
                || (operation.command().equals("renameCollection")
                    && selection.contains(operation.renamedTo()))));
  }

  private Optional<Change> changeOf(Doc record) {
    Operation operation = Operation.of(record);
    CollectionSpec spec = operation.isCommand() ? null : collections.get(operation.namespace());
    return spec == null ? Optional.empty() : Changes.of(spec.id(), operation.key(), operation);
  }

  /** Why some of the trail is not applied, if it is not. */
  public Optional<String> remainder() {
    return left > 0
        ? Optional.of(
            left
                + " later changes stay in the trail, since the first of them needs the source."
                + " `oxbow trail print "
                + place.directory()
                + " --from "
                + Position.text(end.timestamp())
                + "` shows them.")
        : Optional.ofNullable(damage)
            .map(where ->
                "The trail is damaged at " + where + ", and nothing after that was applied.");
  }

  /** Its last step is {@link Marker.Ended}. */
  public void supply(StepQueue queue) throws InterruptedException {
    last = start;
    try {
      forEach((record, position) -> {
        if (!position.isAfter(end) && Records.typeOf(record).equals("operation")) {
          if (position.timestamp() > last.timestamp()) {
            queue.put(List.of(new Step(Position.after(last.timestamp()), new Marker.Passed())));
          }
          last = position;
          queue.put(changeOf(record).map(change -> new Step(position, change)).stream().toList());
        }
      });
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
    queue.put(List.of(new Step(end, new Marker.Ended())));
  }
}
