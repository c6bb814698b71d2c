package dev.oxbow.relay;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Namespace;
import dev.oxbow.select.NamespacePattern;
import dev.oxbow.trail.Packer;
import dev.oxbow.trail.Records;
import dev.oxbow.trail.Segments;
import dev.oxbow.trail.TrailReader;
import java.io.IOException;
import java.nio.file.Path;
import java.util.NavigableSet;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.stream.Stream;
import java.util.stream.StreamSupport;
import org.bson.BSONException;
import org.bson.RawBsonDocument;
import org.bson.json.JsonParseException;
import org.jspecify.annotations.Nullable;

/**
 * Shows a trail's records as canonical Extended JSON, a line each. A copied document gets a line of
 * its own.
 */
public final class Printer {
  /**
   * Which records to show.
   *
   * @param id as Extended JSON
   */
  public record Filter(
      @Nullable NamespacePattern namespace, @Nullable String id, long from, long until) {}

  private final Filter filter;
  private final @Nullable Key key;
  private final Consumer<String> lines;

  public Printer(Filter filter, Consumer<String> lines) {
    this.filter = filter;
    this.lines = lines;
    try {
      key =
          filter.id == null ? null : Doc.of(RawBsonDocument.parse("{_id: " + filter.id + "}")).id();
    } catch (JsonParseException | BSONException | IllegalArgumentException _) {
      throw new Refusal(
          "--id "
              + filter.id
              + " is not Extended JSON. Write it as 5, '\"text\"' or 'ObjectId(\"...\")'.");
    }
  }

  public void print(Path directory) throws IOException {
    Segments segments = Segments.ofTrail(directory);
    NavigableSet<Long> files = segments.list();
    if (files.isEmpty()) {
      throw new Refusal(
          directory + " holds no trail. Name a directory with files that end in .trail.");
    }
    Packer packer = Packer.fromEnvironment();
    var reader = new TrailReader(segments, files.first());
    for (var frame = reader.next(); frame.isPresent(); frame = reader.next()) {
      packer.records(frame.get()).forEach(this::print);
    }
    reader
        .gap()
        .ifPresent(gap -> {
          throw new Halt("The trail lacks " + gap + ". Copy it again.");
        });
  }

  private void print(Doc record) {
    long time = record.get("ts").asLong();
    if (time < filter.from
        || time > filter.until
        || (filter.namespace != null
            && !(record.has("ns")
                && filter.namespace.matches(Namespace.parse(record.text("ns")).visible())))) {
      return;
    }
    switch (Records.typeOf(record)) {
      case "copy" -> {
        Doc common = record.without("documents").build();
        record
            .docs("documents")
            .forEach(document ->
                show(common.without().put("_id", document.id()).put("document", document).build()));
      }
      // They hold credentials.
      case "accounts" -> show(record.without("roles", "users").build());
      case "from", "passed" -> {}
      default -> show(record);
    }
  }

  private void show(Doc record) {
    Stream<Field> ids =
        Stream.concat(
            Stream.of("_id", "o._id", "o2._id").map(record::at).filter(Objects::nonNull),
            StreamSupport.stream(record.child("keys").spliterator(), false));
    if (key == null || ids.anyMatch(this::isTheId)) {
      lines.accept(record.toExactJson());
    }
  }

  /** Whoever types 5 means a long too. */
  private boolean isTheId(Field id) {
    Field wanted = Objects.requireNonNull(key).toDoc().first();
    return (id.isNumber() && wanted.isNumber())
        ? (id.asDouble() == wanted.asDouble() && id.asLong() == wanted.asLong())
        : id.asKey().equals(key);
  }
}
