package dev.oxbow.cutover;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.History;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Lookup;
import dev.oxbow.mongo.Session;
import dev.oxbow.select.Selection;
import java.io.IOException;
import java.io.PrintWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/** What others have written to a deployment's selected collections since some position. */
public final class Writes {
  private static final int MOST_NAMED = 5;
  private static final int MOST_USERS = 100;

  private final Feed feed;
  private final Selection selection;
  private final String job;
  private final Position start;
  private final Map<Namespace, Long> counts = new HashMap<>();
  private final Set<Key> users = new HashSet<>();
  private Position position;
  private Instant last = Instant.EPOCH;

  /**
   * @param job the one whose own writes here do not count
   */
  public Writes(Feed feed, Selection selection, String job, Position start) {
    this.feed = feed;
    this.selection = selection;
    this.job = Ledger.wayBack(job);
    this.start = start;
    this.position = start;
  }

  /** Reads up to the present. Says whether there were more. */
  public boolean readOn() throws InterruptedException {
    long before = count();
    position =
        History.read(
            feed,
            position,
            feed.acknowledged(),
            entry -> {
              List<Namespace> names = selected(entry);
              names.forEach(name -> counts.merge(name, 1L, Long::sum));
              if (!names.isEmpty()) {
                last = entry.time();
                entry.user().filter(_ -> users.size() < MOST_USERS).ifPresent(users::add);
              }
            });
    return count() > before;
  }

  private List<Namespace> selected(History.Entry entry) {
    return entry.isWrittenBy(job)
        ? List.of()
        : entry.names().stream()
            .filter(name -> selection.contains(name) && !name.collection().equals("$cmd"))
            .toList();
  }

  /** How far it has read. */
  public Position position() {
    return position;
  }

  public long count() {
    return counts.values().stream().mapToLong(Long::longValue).sum();
  }

  public Set<Namespace> names() {
    return Set.copyOf(counts.keySet());
  }

  /** Digests of the writers' names, as far as the history tells them. */
  Set<Key> users() {
    return users;
  }

  /**
   * Saves, as lines of canonical Extended JSON, each document that was written as it is now, and
   * each command.
   */
  public void save(Path file) throws IOException, InterruptedException {
    Files.createFile(
        file, PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    try (var out = new PrintWriter(Files.newBufferedWriter(file, StandardOpenOption.DSYNC));
        Session session = feed.source().openSession()) {
      var lookup = new Lookup();
      var waiting = new LinkedHashMap<Namespace, Set<Key>>();
      Runnable flush =
          () -> {
            waiting.forEach((name, keys) -> save(out, session, lookup, name, List.copyOf(keys)));
            waiting.clear();
          };
      var _ =
          History.read(
              feed,
              start,
              position.timestamp(),
              entry -> {
                if (selected(entry).isEmpty()) {
                  return;
                }
                if (!entry.isWrite()) {
                  out.println(
                      Doc.builder()
                          .put("namespace", entry.name().toString())
                          .put("command", entry.command())
                          .build()
                          .toExactJson());
                } else {
                  Set<Key> keys =
                      waiting.computeIfAbsent(entry.storage(), _ -> new LinkedHashSet<>());
                  if (keys.add(entry.key()) && keys.size() == Batches.MAX_ITEMS) {
                    flush.run();
                  }
                }
              });
      flush.run();
      if (out.checkError()) {
        throw new IOException(file + " could not be written");
      }
    }
  }

  private static void save(
      PrintWriter out, Session session, Lookup lookup, Namespace name, List<Key> all) {
    for (List<Key> keys = all; !keys.isEmpty(); ) {
      Lookup.Found found =
          lookup.read(
              session,
              name.database(),
              keys,
              some -> Commands.find(name.collection(), Key.anyOf(some)));
      for (Key key : found.asked()) {
        DocBuilder line = Doc.builder().put("namespace", name.toString()).put("_id", key);
        Doc document = found.documents().get(key);
        out.println(
            (document == null ? line.putNull("document") : line.put("document", document))
                .build()
                .toExactJson());
      }
      keys = keys.subList(found.asked().size(), keys.size());
    }
  }

  /** Such as "3 writes to shop.orders, the last at 2027-01-05T14:30:00Z". */
  @Override
  public String toString() {
    String names =
        counts.entrySet().stream()
            .sorted(Map.Entry.<Namespace, Long>comparingByValue().reversed())
            .limit(MOST_NAMED)
            .map(entry -> entry.getKey().toString())
            .collect(Collectors.joining(", "));
    return count()
        + (count() == 1 ? " write to " : " writes to ")
        + names
        + (counts.size() > MOST_NAMED ? " and others" : "")
        + ", the last at "
        + last;
  }
}
