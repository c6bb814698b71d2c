package dev.oxbow.twoway;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.History;
import dev.oxbow.capture.Survey;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Conflicts;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Selection;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** One side of an exchange. Collections go by the names that they have on the job's source. */
public final class Shore implements AutoCloseable {
  final Feed feed;
  final Entries entries;
  final Conflicts conflicts;
  final Unshipped unshipped;

  /**
   * With the timestamp of each: the collections that have been created here, or have gained an
   * index.
   */
  final Map<Namespace, Long> grown = new HashMap<>();

  /** The same for those that have been dropped or renamed here, and not yet on the other side. */
  final Map<Namespace, Long> reshuffled = new HashMap<>();

  /** Those of them that another collection was renamed to. */
  final Set<Namespace> renamedTo = new HashSet<>();

  /** Describes its collections as the other side is to have them. */
  final Survey survey;

  private final Ledger ledger;
  private final Selection selection;
  private final Selection outward;
  private final boolean isSource;
  private final Consumer<String> warnings;
  private Position pulled;

  /**
   * What both sides of an exchange share.
   *
   * @param scratch a directory for the keys that wait
   */
  public record Terms(String job, Selection selection, Path scratch, Consumer<String> warnings) {}

  /**
   * @param ledger the one on this side, whose marker the entries write
   * @param from the position up to which the other side has its writes
   */
  public Shore(Terms terms, Feed feed, Ledger ledger, Entries entries, Position from) {
    this.feed = feed;
    this.ledger = ledger;
    this.entries = entries;
    selection = terms.selection;
    warnings = terms.warnings;
    isSource = feed.source().side() == Side.SOURCE;
    outward = isSource ? selection : selection.inverse();
    survey = new Survey(feed, outward, warnings);
    conflicts = new Conflicts(feed.source(), terms.job);
    pulled = from;
    conflicts.createTable();
    unshipped = new Unshipped(terms.scratch.resolve("unshipped-" + feed.source().side()));
  }

  Deployment deployment() {
    return feed.source();
  }

  Namespace local(Namespace name) {
    return isSource ? name : selection.targetOf(name);
  }

  private Optional<Namespace> shared(Namespace local) {
    boolean selected =
        (isSource ? selection.contains(local) : selection.mayWriteTo(local))
            && !Survey.isTemporary(local);
    return selected ? Optional.of(isSource ? local : outward.targetOf(local)) : Optional.empty();
  }

  /** The later write wins, and the source's in a tie. */
  boolean beats(long ownMillis, long otherMillis) {
    return ownMillis > otherMillis || (ownMillis == otherMillis && isSource);
  }

  Position pulled() {
    return pulled;
  }

  /** Reads this side's history up to the present. */
  void pull() throws InterruptedException {
    pulled =
        History.read(
            feed,
            pulled,
            feed.newest(),
            entry -> {
              if (entry.isWrittenBy(ledger.job())) {
                return;
              }
              Optional<Namespace> name = shared(entry.name());
              if (entry.isWrite()) {
                name.ifPresent(subject ->
                    unshipped.add(
                        subject, entry.key(), entry.time().toEpochMilli(), entry.timestamp()));
              } else {
                noteCommand(entry, name.orElse(null));
              }
            });
  }

  private void noteCommand(History.Entry entry, @Nullable Namespace name) {
    Namespace arrived =
        entry.command().equals("renameCollection")
            ? shared(entry.names().getLast()).orElse(null)
            : null;
    if (arrived != null) {
      unshipped.rename(Objects.requireNonNullElse(name, arrived), arrived);
      reshuffled.putIfAbsent(arrived, entry.timestamp());
      renamedTo.add(arrived);
    }
    if (name == null) {
      return;
    }
    switch (entry.command()) {
      case "create", "createIndexes", "commitIndexBuild" ->
          grown.putIfAbsent(name, entry.timestamp());
      case "drop", "renameCollection" -> {
        unshipped.drop(name);
        reshuffled.putIfAbsent(name, entry.timestamp());
      }
      case "startIndexBuild", "abortIndexBuild", "dropDatabase" -> {}
      default ->
          warnings.accept(
              "The "
                  + deployment().side()
                  + " ran "
                  + entry.command()
                  + " on "
                  + entry.name()
                  + ", which a two-way job does not carry. Run it on the other side too.");
    }
  }

  @Override
  public void close() {
    unshipped.close();
  }
}
