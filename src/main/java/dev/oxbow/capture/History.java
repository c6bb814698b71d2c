package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Reads a stretch of a deployment's history, for those who need to know only what was touched. */
public final class History implements Feed.Follower {
  private static final String MARKERS = Namespace.OXBOW_DATABASE + ".markers";

  private final Position from;
  private final long through;
  private final Consumer<Entry> action;
  private Position reached;
  private @Nullable Doc outer;
  private long markedAt;
  private String markedBy = "";

  /** A write or a command. It is valid only while it is being shown. */
  public static final class Entry {
    private final Operation operation;
    private final Doc outer;
    private final long timestamp;
    private final String marker;

    private Entry(Operation operation, Doc outer, long timestamp, String marker) {
      this.operation = operation;
      this.outer = outer;
      this.timestamp = timestamp;
      this.marker = marker;
    }

    /** Whether it changes a document, and not the catalog. */
    public boolean isWrite() {
      return !operation.isCommand() && !operation.isAboutAView();
    }

    /** For a view that is defined, "create", and for one that is deleted, "drop". */
    public String command() {
      return !operation.isAboutAView()
          ? operation.command()
          : switch (operation.kind()) {
            case "i" -> "create";
            case "d" -> "drop";
            default -> "collMod";
          };
    }

    public Namespace name() {
      return operation.isAboutAView() ? operation.view() : operation.namespace();
    }

    /** Where a written document is kept. */
    public Namespace storage() {
      return Namespace.parse(operation.ns());
    }

    /** Both names of a rename, and else the one. */
    public List<Namespace> names() {
      return command().equals("renameCollection")
          ? List.of(name(), operation.renamedTo())
          : List.of(name());
    }

    public @Nullable UUID uuid() {
      return operation.uuid();
    }

    public Key key() {
      return operation.key();
    }

    public long timestamp() {
      return timestamp;
    }

    /** By the server's clock. Old change streams give only whole seconds. */
    public Instant time() {
      Field wall = outer.has("wall") ? outer.find("wall") : outer.find("wallTime");
      return wall == null ? Position.timeOf(timestamp) : Instant.ofEpochMilli(wall.asLong());
    }

    /** A digest of the writer's user name, if the write was retryable or in a transaction. */
    public Optional<Key> user() {
      return Optional.ofNullable(outer.at("lsid.uid")).map(Field::asKey);
    }

    /** Whether its transaction began with a marker of this job. */
    public boolean isWrittenBy(String job) {
      return marker.startsWith(job + "/");
    }
  }

  private History(Position from, long through, Consumer<Entry> action) {
    this.from = from;
    this.through = through;
    this.action = action;
    this.reached = from;
  }

  /**
   * Shows everything after a position, up to a time that has come. Returns the position reached.
   */
  public static Position read(Feed feed, Position from, long through, Consumer<Entry> action)
      throws InterruptedException {
    var history = new History(from, through, action);
    if (!from.covers(through)) {
      feed.follow(from, history);
    }
    return history.reached;
  }

  @Override
  public void open(Doc entry) {
    outer = entry;
  }

  @Override
  public boolean reach(long timestamp) {
    return !reached.covers(through);
  }

  @Override
  public void accept(Operation operation, Position position, long visibleFrom) {
    if (!position.isAfter(from) || !Set.of("i", "u", "d", "c").contains(operation.kind())) {
      return;
    }
    if (operation.kind().equals("u") && operation.ns().equals(MARKERS)) {
      markedAt = position.timestamp();
      markedBy = operation.detail().text("_id");
    } else {
      action.accept(
          new Entry(
              operation,
              outer != null ? outer : operation.entry(),
              position.timestamp(),
              markedAt == position.timestamp() ? markedBy : ""));
    }
  }

  @Override
  public void pass(long timestamp) {
    reached = Position.after(timestamp);
  }

  @Override
  public boolean rest() {
    return !reached.covers(through);
  }
}
