package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/** A change to the catalog. It is a barrier: everything before it is committed first. */
public sealed interface Ddl extends Event {
  /** The collection as this change leaves it. */
  CollectionSpec spec();

  /**
   * A collection enters the selection.
   *
   * @param needsCopy whether it came with contents, by a rename from outside
   * @param replaced the collection whose name it takes
   */
  record Created(CollectionSpec spec, boolean needsCopy, @Nullable UUID replaced) implements Ddl {}

  /**
   * A collection is dropped, or renamed out of the selection.
   *
   * @param kept whether the target keeps it all the same
   */
  record Dropped(CollectionSpec spec, boolean kept) implements Ddl {}

  record Sharded(CollectionSpec spec) implements Ddl {}

  record Renamed(CollectionSpec spec, @Nullable UUID replaced) implements Ddl {}

  record IndexesBuilt(CollectionSpec spec) implements Ddl {}

  record IndexDropped(CollectionSpec spec, String name) implements Ddl {}

  /** A {@code collMod}, with its arguments. */
  record Modified(CollectionSpec spec, Doc arguments) implements Ddl {}
}
