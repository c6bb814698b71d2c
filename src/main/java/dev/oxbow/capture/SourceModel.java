package dev.oxbow.capture;

import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.select.Reshaper;
import dev.oxbow.select.Selection;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import org.jspecify.annotations.Nullable;

/** The selected collections as they stand at the stream's position. */
final class SourceModel {
  /** One collection, and what becomes of its changes. */
  static final class Tracked {
    final Reshaper reshaper;
    volatile CollectionSpec spec;
    volatile Standing standing;

    /**
     * The UUID that its name has. Resharding and {@code movePrimary} give a collection a new one.
     */
    UUID liveUuid;

    /** Another UUID that its name was seen to have, and when. */
    Map.@Nullable Entry<UUID, Long> sighting;

    private Tracked(CollectionSpec spec, Standing standing, Reshaper reshaper) {
      this.spec = spec;
      this.standing = standing;
      this.reshaper = reshaper;
      this.liveUuid = spec.sourceUuid();
    }
  }

  private final Selection selection;
  private final boolean followsUuids;
  private final Map<UUID, Tracked> byId = new ConcurrentHashMap<>();
  private final Map<UUID, Tracked> bySourceUuid = new HashMap<>();
  private final Map<Namespace, Tracked> byName = new HashMap<>();

  SourceModel(Selection selection, Feed feed) {
    this.selection = selection;
    this.followsUuids = feed.kind() == Feed.Kind.OPLOG;
  }

  void track(CollectionSpec spec, Standing standing) {
    index(new Tracked(spec, standing, selection.reshaperOf(spec.sourceName())), spec);
  }

  private void index(Tracked tracked, CollectionSpec spec) {
    tracked.spec = spec;
    tracked.sighting = null;
    byId.put(spec.id(), tracked);
    bySourceUuid.put(spec.sourceUuid(), tracked);
    byName.put(spec.sourceName(), tracked);
  }

  /** Its id stays known throughout, for the threads that copy it. */
  void rename(Tracked tracked, CollectionSpec renamed) {
    byName.remove(tracked.spec.sourceName(), tracked);
    index(tracked, renamed);
  }

  CollectionSpec forget(Tracked tracked) {
    byId.remove(tracked.spec.id());
    bySourceUuid.remove(tracked.spec.sourceUuid(), tracked);
    byName.remove(tracked.spec.sourceName(), tracked);
    return tracked.spec;
  }

  List<Tracked> all() {
    return List.copyOf(byId.values());
  }

  /** May be called from any thread. */
  @Nullable Tracked withId(UUID id) {
    return byId.get(id);
  }

  @Nullable Tracked named(Namespace name) {
    return byName.get(name);
  }

  @Nullable Tracked subjectOf(Operation operation) {
    return followsUuids && operation.uuid() != null
        ? bySourceUuid.get(operation.uuid())
        : named(operation.namespace());
  }
}
