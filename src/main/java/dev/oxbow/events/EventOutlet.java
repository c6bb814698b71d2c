package dev.oxbow.events;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Refusal;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Batches;
import dev.oxbow.mongo.Lookup;
import dev.oxbow.trail.Frame;
import dev.oxbow.trail.Records;
import dev.oxbow.tunnel.Outlet;
import java.io.IOException;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.UUID;
import java.util.function.Function;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Gives a trail's frames to a target as events. */
public final class EventOutlet implements Outlet {
  /** Reads documents as the source has them now. */
  public interface Source {
    /** Covers only the first keys, if the documents are large. */
    Lookup.Found read(UUID collection, List<Key> keys);
  }

  private final Targets.Opener opener;
  private final Function<Frame, List<Doc>> unpack;
  private final @Nullable Source source;
  private @Nullable Target target;
  private long acknowledged;

  /**
   * @param source null unless updates are to come with their whole documents
   */
  public EventOutlet(
      Targets.Opener opener, Function<Frame, List<Doc>> unpack, @Nullable Source source) {
    this.opener = opener;
    this.unpack = unpack;
    this.source = source;
  }

  @Override
  public long open(UUID trail, long earlier) throws IOException, InterruptedException {
    target = opener.open();
    acknowledged = earlier;
    return earlier + 1;
  }

  @Override
  public void send(Frame frame) throws IOException, InterruptedException {
    var translator = new Translator(frame);
    for (List<Doc> records = unpack.apply(frame); !records.isEmpty(); ) {
      var current = new HashMap<UUID, Map<Key, Doc>>();
      int covered = source == null ? records.size() : lookUp(source, records, current);
      for (List<Event> batch : translator.translate(records.subList(0, covered), current)) {
        deliver(batch);
      }
      records = records.subList(covered, records.size());
    }
    acknowledged = frame.number();
  }

  /** Reads the documents of some updates. Returns how many records need no others. */
  private static int lookUp(Source source, List<Doc> records, Map<UUID, Map<Key, Doc>> current) {
    Predicate<Doc> isUpdate = record -> Records.typeOf(record).equals("delta");
    var keys = new LinkedHashMap<UUID, Set<Key>>();
    records.stream()
        .filter(isUpdate)
        .forEach(update ->
            keys.computeIfAbsent(Records.collectionOf(update), _ -> new LinkedHashSet<>())
                .add(update.id()));
    var asked = new HashMap<UUID, Set<Key>>();
    long bytes = 0;
    for (int at = 0; at < records.size(); at++) {
      Doc record = records.get(at);
      if (!isUpdate.test(record)) {
        continue;
      }
      UUID collection = Records.collectionOf(record);
      if (bytes > Batches.MAX_BYTES) {
        return at;
      }
      if (!asked.containsKey(collection)) {
        Lookup.Found found =
            source.read(collection, List.copyOf(Objects.requireNonNull(keys.get(collection))));
        asked.put(collection, Set.copyOf(found.asked()));
        current.put(collection, found.documents());
      }
      if (!Objects.requireNonNull(asked.get(collection)).contains(record.id())) {
        return at;
      }
      bytes +=
          Objects.requireNonNull(current.get(collection))
              .getOrDefault(record.id(), Doc.EMPTY)
              .size();
    }
    return records.size();
  }

  /** A plug-in's own failures are taken to pass, so that the source goes on being read. */
  private void deliver(List<Event> batch) throws IOException, InterruptedException {
    try {
      Objects.requireNonNull(target).deliver(batch);
    } catch (Refusal | Setback known) {
      throw known;
    } catch (RuntimeException failed) {
      throw new IOException(failed);
    }
  }

  @Override
  public long acknowledged() {
    return acknowledged;
  }

  @Override
  public void close() {
    try {
      if (target != null) {
        target.close();
      }
    } catch (IOException _) {
      // What it had not acknowledged is delivered again.
    }
  }
}
