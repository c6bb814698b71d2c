package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.select.Selection;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.BiConsumer;

/** Finds out which selected collections the source has, at one exact point in its history. */
public final class Survey {
  /**
   * What a survey found.
   *
   * @param began the oplog entry before the first listing
   * @param at the entry at which exactly these collections had these names. Their options and
   *     indexes may be newer, which does no harm: replaying the DDL since then leads to the same
   *     end.
   * @param obstacles what is selected but cannot be carried
   * @param seen every name in the selected databases, selected or not
   */
  public record Result(
      long began,
      long at,
      List<CollectionSpec> collections,
      List<String> obstacles,
      List<Namespace> seen) {}

  /**
   * In a stretch of history: the names that drops and renames touched, and the collections that
   * were created.
   */
  public record Reshuffle(Set<Namespace> names, Set<UUID> created) {}

  private final Deployment source;
  private final Selection selection;
  private final Catalog catalog;
  private final Oplog oplog;

  public Survey(Deployment source, Selection selection) {
    this.source = source;
    this.selection = selection;
    this.catalog = new Catalog(source);
    this.oplog = new Oplog(source);
  }

  public Result take() {
    Key term = Deployment.termOf(source.hello());
    long began = oplog.newest();
    oplog.awaitMajority(began);

    var found = new LinkedHashMap<UUID, CollectionSpec>();
    var obstacles = new ArrayList<String>();
    var seen = new ArrayList<Namespace>();
    for (String database : catalog.databases()) {
      if (selection.reaches(database)) {
        for (Catalog.Entry entry : catalog.collections(database)) {
          seen.add(entry.namespace());
          if (selection.contains(entry.namespace())) {
            Optional<String> obstacle = Support.obstacle(entry.namespace(), entry.options());
            obstacle.ifPresent(obstacles::add);
            if (obstacle.isEmpty() && entry.uuid() != null) {
              found.put(entry.uuid(), specOf(entry.uuid(), entry));
            }
          }
        }
      }
    }

    // Listings are no snapshot, so whatever DDL touched meanwhile is looked up again.
    long at = oplog.newest();
    oplog.awaitMajority(at);
    namesAfterDdl(began, at)
        .forEach((uuid, name) -> {
          found.remove(uuid);
          name.filter(selection::contains)
              .map(now -> describe(uuid, now))
              .ifPresent(spec -> {
                Support.obstacle(spec.namespace(), spec.options()).ifPresent(obstacles::add);
                found.put(uuid, spec);
              });
        });
    oplog.forEachViewDefined(
        began + 1,
        at,
        view -> {
          if (selection.contains(view)) {
            obstacles.add(Support.cannotCarry(view, "a view"));
          }
        });
    if (!term.equals(Deployment.termOf(source.hello()))) {
      throw new Setback("the source elected a new primary while its catalog was being read");
    }
    return new Result(
        began, at, List.copyOf(found.values()), obstacles.stream().distinct().toList(), seen);
  }

  /** The last name of each collection that DDL touched, or none if it was dropped. */
  private Map<UUID, Optional<Namespace>> namesAfterDdl(long from, long through) {
    var names = new HashMap<UUID, Optional<Namespace>>();
    forEachCommand(
        from,
        through,
        (uuid, command) -> {
          switch (command.command()) {
            case "drop" -> names.put(uuid, Optional.empty());
            case "renameCollection" -> {
              names.put(uuid, Optional.of(command.renamedTo()));
              if (command.renamedOver() != null) {
                names.put(command.renamedOver(), Optional.empty());
              }
            }
            case "create", "createIndexes", "commitIndexBuild", "dropIndexes", "collMod" ->
                names.put(uuid, Optional.of(command.namespace()));
            default -> {}
          }
        });
    return names;
  }

  public Reshuffle reshuffleBetween(long from, long through) {
    var reshuffle = new Reshuffle(new HashSet<>(), new HashSet<>());
    forEachCommand(
        from,
        through,
        (uuid, command) -> {
          switch (command.command()) {
            case "create" -> reshuffle.created.add(uuid);
            case "drop" -> reshuffle.names.add(command.namespace());
            case "renameCollection" ->
                reshuffle.names.addAll(List.of(command.namespace(), command.renamedTo()));
            default -> {}
          }
        });
    reshuffle.names.removeIf(name -> !selection.contains(name));
    return reshuffle;
  }

  /** The commands that act on one collection, each with that collection's UUID. */
  private void forEachCommand(long from, long through, BiConsumer<UUID, Operation> action) {
    oplog.forEachCommand(
        from,
        through,
        entry -> {
          Operation outer = Operation.of(entry);
          boolean packed = outer.command().equals("applyOps");
          for (Operation command : packed ? Unpacker.commandsIn(outer.body()) : List.of(outer)) {
            if (command.uuid() != null) {
              action.accept(command.uuid(), command);
            }
          }
        });
  }

  /**
   * A collection as it is now, under the name that it had at some earlier point. If it is gone, it
   * is described as bare: the stream will reach its drop before its copy can end.
   */
  CollectionSpec describe(UUID uuid, Namespace name) {
    Optional<Catalog.Entry> entry = catalog.find(name.database(), uuid);
    while (entry.isPresent()) {
      CollectionSpec spec = specOf(uuid, entry.get());
      // Indexes are listed by name, so they count only if the name stayed with the collection.
      entry = catalog.find(name.database(), uuid);
      if (entry.isPresent() && entry.get().namespace().equals(spec.namespace())) {
        return spec.named(name);
      }
    }
    return new CollectionSpec(UUID.randomUUID(), uuid, name, Doc.EMPTY, List.of());
  }

  private CollectionSpec specOf(UUID uuid, Catalog.Entry entry) {
    return new CollectionSpec(
        UUID.randomUUID(),
        uuid,
        entry.namespace(),
        Support.portable(entry.options()),
        catalog.indexes(entry.namespace()).committed());
  }
}
