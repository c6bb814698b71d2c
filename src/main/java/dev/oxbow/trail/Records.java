package dev.oxbow.trail;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Event;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Step;
import java.util.List;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** The flow's steps as a trail holds them. Every record starts with its type and its position. */
public final class Records {
  private static final int ROOM = 192;

  private Records() {}

  public static DocBuilder begin(String type, Position position, int moreBytes) {
    return Doc.builder(ROOM + moreBytes)
        .put("type", type)
        .putTimestamp("ts", position.timestamp())
        .put("operations", position.operations());
  }

  public static DocBuilder about(
      String type, Position position, CollectionSpec spec, int moreBytes) {
    return begin(type, position, moreBytes)
        .put("ns", spec.namespace().toString())
        .put("collection", spec.id());
  }

  public static String typeOf(Doc record) {
    return record.text("type");
  }

  public static Position positionOf(Doc record) {
    return new Position(record.get("ts").asLong(), record.get("operations").asInt());
  }

  public static UUID collectionOf(Doc record) {
    return record.get("collection").asUuid();
  }

  /**
   * Writes a step.
   *
   * @param specs gives the collection that an id stands for
   */
  public static Doc of(Step step, Function<UUID, CollectionSpec> specs) {
    Position at = step.position();
    return (switch (step.event()) {
          case Change change ->
              ofChange(change, at, specs.apply(change.collection()), step.bytes());
          case Ddl.Renamed renamed ->
              ofDdl(renamed, at)
                  .put("was", specs.apply(renamed.spec().id()).namespace().toString());
          case Ddl ddl -> ofDdl(ddl, at);
          case Marker.Dirty(UUID id, UUID collection, List<Key> keys) ->
              about("dirty", at, specs.apply(collection), 0).put("_id", id).putKeys("keys", keys);
          case Marker.Settled(UUID id, UUID collection) ->
              about("settled", at, specs.apply(collection), 0).put("_id", id);
          case Marker.Copied(UUID collection) -> about("copied", at, specs.apply(collection), 0);
          case Marker.Passed _, Marker.Ended _, Marker.Halted _, Marker.Surveyed _ ->
              begin("passed", at, 0);
        })
        .build();
  }

  private static DocBuilder ofChange(Change change, Position at, CollectionSpec spec, int bytes) {
    Function<String, DocBuilder> record =
        type -> about(type, at, spec, bytes).put("_id", change.key());
    return switch (change) {
      case Change.Insert insert -> record.apply("insert").put("document", insert.document());
      case Change.Replace replace -> record.apply("replace").put("document", replace.document());
      case Change.Delta delta -> record.apply("delta").put("diff", delta.diff());
      case Change.Delete _ -> record.apply("delete");
      case Change.Refetched refetched ->
          record.apply("refetched").put("document", refetched.document());
    };
  }

  private static DocBuilder ofDdl(Ddl ddl, Position at) {
    Function<String, DocBuilder> record =
        type -> about(type, at, ddl.spec(), 0).put("spec", ddl.spec().toDoc());
    return switch (ddl) {
      case Ddl.Created created ->
          record
              .apply("created")
              .put("needsCopy", created.needsCopy())
              .put("replaced", created.replaced());
      case Ddl.Dropped dropped -> record.apply("dropped").put("kept", dropped.kept());
      case Ddl.Sharded _ -> record.apply("sharded");
      case Ddl.Renamed renamed -> record.apply("renamed").put("replaced", renamed.replaced());
      case Ddl.IndexesBuilt _ -> record.apply("indexesBuilt");
      case Ddl.IndexDropped dropped -> record.apply("indexDropped").put("name", dropped.name());
      case Ddl.Modified modified -> record.apply("modified").put("arguments", modified.arguments());
    };
  }

  /**
   * The event of a record that {@link #of} wrote, on bytes of its own. Any other record only moves
   * the position.
   */
  public static Event eventOf(Doc record) {
    Supplier<CollectionSpec> spec = () -> CollectionSpec.fromDoc(record.child("spec").detach());
    Supplier<Doc> document = () -> record.get("document").asDoc().detach();
    return switch (typeOf(record)) {
      case "insert" -> new Change.Insert(collectionOf(record), record.id(), document.get());
      case "replace" -> new Change.Replace(collectionOf(record), record.id(), document.get());
      case "delta" ->
          new Change.Delta(collectionOf(record), record.id(), record.child("diff").detach());
      case "delete" -> new Change.Delete(collectionOf(record), record.id());
      case "refetched" ->
          new Change.Refetched(
              collectionOf(record), record.id(), record.has("document") ? document.get() : null);
      case "created" -> new Ddl.Created(spec.get(), record.isTrue("needsCopy"), replacedIn(record));
      case "dropped" -> new Ddl.Dropped(spec.get(), record.isTrue("kept"));
      case "sharded" -> new Ddl.Sharded(spec.get());
      case "renamed" -> new Ddl.Renamed(spec.get(), replacedIn(record));
      case "indexesBuilt" -> new Ddl.IndexesBuilt(spec.get());
      case "indexDropped" -> new Ddl.IndexDropped(spec.get(), record.text("name"));
      case "modified" -> new Ddl.Modified(spec.get(), record.child("arguments").detach());
      case "dirty" -> Marker.Dirty.fromDoc(record);
      case "settled" -> new Marker.Settled(record.get("_id").asUuid(), collectionOf(record));
      case "copied" -> new Marker.Copied(collectionOf(record));
      case "passed", "begin", "copy", "ranges", "range", "accounts" -> new Marker.Passed();
      default ->
          throw new Halt(
              "The trail holds a record of the type '"
                  + typeOf(record)
                  + "', which no tunnel's does. Give --source what `oxbow sync --target` wrote.");
    };
  }

  public static @Nullable UUID replacedIn(Doc record) {
    return record.has("replaced") ? record.get("replaced").asUuid() : null;
  }
}
