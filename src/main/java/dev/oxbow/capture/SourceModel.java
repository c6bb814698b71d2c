package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Namespace;
import dev.oxbow.select.Selection;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/**
 * The selected collections as they stand at the stream's position, kept current by the oplog's
 * commands.
 */
final class SourceModel {
  /**
   * Commands that change nothing that a client can see. A database's drop follows those of its
   * collections.
   */
  private static final Set<String> WITHOUT_EFFECT =
      Set.of(
          "startIndexBuild",
          "abortIndexBuild",
          "abortTransaction",
          "dropDatabase",
          "dbCheck",
          "dropIdent",
          "setMultikeyMetadata",
          "initReplicatedFastCount");

  private static final String BUCKETS_PREFIX = "system.buckets.";

  /** One collection, and what becomes of its changes. */
  static final class Tracked {
    volatile CollectionSpec spec;
    volatile Standing standing;

    private Tracked(CollectionSpec spec, Standing standing) {
      this.spec = spec;
      this.standing = standing;
    }
  }

  private final Selection selection;
  private final Survey survey;
  private final Map<UUID, Tracked> bySourceUuid = new ConcurrentHashMap<>();
  private final Map<UUID, Tracked> byId = new ConcurrentHashMap<>();

  SourceModel(Selection selection, Survey survey) {
    this.selection = selection;
    this.survey = survey;
  }

  void track(CollectionSpec spec, Standing standing) {
    var tracked = new Tracked(spec, standing);
    bySourceUuid.put(spec.sourceUuid(), tracked);
    byId.put(spec.id(), tracked);
  }

  @Nullable Tracked withId(UUID id) {
    return byId.get(id);
  }

  @Nullable Tracked subjectOf(Operation operation) {
    if (operation.uuid() != null) {
      return bySourceUuid.get(operation.uuid());
    }
    // Only an applyOps that a client wrote can leave the UUID out.
    Namespace name = operation.namespace();
    return !selection.contains(name)
        ? null
        : byId.values().stream()
            .filter(tracked -> tracked.spec.namespace().equals(name))
            .findAny()
            .orElse(null);
  }

  /**
   * Halts if a write outside the tracked collections matters all the same. A view leaves no other
   * trace.
   */
  void rejectUntracked(Operation write) {
    if (write.ns().endsWith(".system.views") && write.kind().equals("i")) {
      Namespace view = Namespace.parse(write.body().get("_id").asString());
      if (selection.contains(view)) {
        throw new Halt(Support.cannotCarry(view, "a view"));
      }
    } else if (write.uuid() != null && selection.contains(write.namespace())) {
      throw new Halt(
          "The source wrote to "
              + write.ns()
              + ", whose creation is not in its oplog. "
              + "Start over with `oxbow reset` to copy the source as it is now.");
    }
  }

  /** Follows a command, and returns what the target must do about it. */
  Optional<Ddl> follow(Operation command) {
    String name = command.command();
    if (WITHOUT_EFFECT.contains(name)) {
      return Optional.empty();
    }
    Tracked subject = subjectOf(command);
    if (name.equals("create")) {
      return subject == null ? create(command) : Optional.empty();
    }
    if (name.equals("renameCollection")) {
      return rename(command, subject);
    }
    if (subject == null) {
      Namespace about = command.namespace();
      if (command.uuid() == null
          && about.collection().equals("$cmd")
          && selection.reaches(about.database())) {
        throw unknown(command);
      }
      return Optional.empty();
    }
    CollectionSpec spec = subject.spec;
    Doc body = command.body();
    Ddl ddl =
        switch (name) {
          case "drop" -> new Ddl.Dropped(forget(subject));
          case "createIndexes" -> built(spec, List.of(indexOf(body)));
          case "commitIndexBuild" -> built(spec, body.detach().docs("indexes"));
          case "dropIndexes" -> {
            String index = body.get("index").asString();
            yield new Ddl.IndexDropped(spec.withIndexes(without(spec.indexes(), index)), index);
          }
          case "collMod" -> modified(spec, body.without("collMod").build());
          default -> throw unknown(command);
        };
    subject.spec = ddl.spec();
    return Optional.of(ddl);
  }

  private Optional<Ddl> create(Operation command) {
    Namespace name = command.namespace();
    if (name.collection().startsWith(BUCKETS_PREFIX)) {
      name = new Namespace(name.database(), name.collection().substring(BUCKETS_PREFIX.length()));
    }
    if (!selection.contains(name)) {
      return Optional.empty();
    }
    if (command.uuid() == null) {
      throw unknown(command);
    }
    Doc idIndex = command.body().child("idIndex").without("ns").build();
    var spec =
        new CollectionSpec(
            UUID.randomUUID(),
            command.uuid(),
            name,
            Support.portable(command.body()),
            idIndex.isEmpty() ? List.of() : List.of(idIndex));
    return Optional.of(enter(spec, Standing.COPIED, null));
  }

  private Optional<Ddl> rename(Operation command, @Nullable Tracked subject) {
    Namespace to = command.renamedTo();
    if (!selection.contains(to)) {
      return subject == null ? Optional.empty() : Optional.of(new Ddl.Dropped(forget(subject)));
    }
    // The server logs a move between databases as a copy and a rename within one.
    if (command.uuid() == null || !to.database().equals(command.namespace().database())) {
      throw unknown(command);
    }
    Tracked overwritten =
        command.renamedOver() == null ? null : bySourceUuid.get(command.renamedOver());
    UUID replaced = overwritten == null ? null : forget(overwritten).id();
    if (subject == null) {
      return Optional.of(enter(survey.describe(command.uuid(), to), Standing.WAITING, replaced));
    }
    CollectionSpec renamed = subject.spec.named(to);
    subject.spec = renamed;
    return Optional.of(new Ddl.Renamed(renamed, replaced));
  }

  private Ddl enter(CollectionSpec spec, Standing standing, @Nullable UUID replaced) {
    Support.obstacle(spec.namespace(), spec.options())
        .ifPresent(obstacle -> {
          throw new Halt(obstacle);
        });
    track(spec, standing);
    return new Ddl.Created(spec, standing == Standing.WAITING, replaced);
  }

  private CollectionSpec forget(Tracked tracked) {
    bySourceUuid.remove(tracked.spec.sourceUuid());
    byId.remove(tracked.spec.id());
    return tracked.spec;
  }

  private static Doc indexOf(Doc createIndexes) {
    return createIndexes.has("spec")
        ? createIndexes.child("spec").detach()
        : createIndexes.without("createIndexes", "ns").build();
  }

  private static Ddl built(CollectionSpec spec, List<Doc> added) {
    List<Doc> indexes = spec.indexes();
    for (Doc index : added) {
      indexes = without(indexes, CollectionSpec.indexName(index));
      indexes.add(index);
    }
    return new Ddl.IndexesBuilt(spec.withIndexes(indexes));
  }

  private static List<Doc> without(List<Doc> indexes, String name) {
    var rest = new ArrayList<>(indexes);
    rest.removeIf(index -> CollectionSpec.indexName(index).equals(name));
    return rest;
  }

  private static Ddl modified(CollectionSpec spec, Doc arguments) {
    Doc change = arguments.child("index");
    List<Doc> indexes =
        spec.indexes().stream()
            .map(index ->
                !change.isEmpty()
                        && CollectionSpec.indexName(index).equals(CollectionSpec.indexName(change))
                    ? modified(index, change)
                    : index)
            .toList();
    return new Ddl.Modified(spec.withIndexes(indexes), arguments);
  }

  private static Doc modified(Doc index, Doc change) {
    Doc result = index;
    for (Field setting : change) {
      result =
          switch (setting.name()) {
            case "expireAfterSeconds" -> result.without(setting.name()).add(setting).build();
            case "hidden", "prepareUnique" ->
                setting.isTrue()
                    ? result.without(setting.name()).add(setting).build()
                    : result.without(setting.name()).build();
            case "unique" -> result.without("unique", "prepareUnique").add(setting).build();
            case "forceNonUnique" -> result.without("unique").build();
            default -> result;
          };
    }
    return result;
  }

  static Halt unknown(Operation operation) {
    String what =
        operation.isCommand()
            ? "the command " + operation.command()
            : "operation " + operation.kind();
    return new Halt(
        "The source ran "
            + what
            + " on "
            + operation.namespace()
            + ", which Oxbow cannot follow. The target holds everything before it. Start over with"
            + " `oxbow reset` to copy the source as it is now.");
  }
}
