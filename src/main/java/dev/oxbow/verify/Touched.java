package dev.oxbow.verify;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.History;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.ServerError;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Makes a suspect of every document that either side has changed since the notebook's positions.
 */
record Touched(Sides sides, Notebook notebook) {
  /** They change no document. Any other command has its collection scanned again. */
  private static final Set<String> HARMLESS =
      Set.of(
          "create",
          "createIndexes",
          "startIndexBuild",
          "commitIndexBuild",
          "abortIndexBuild",
          "dropIndexes",
          "collMod");

  /**
   * Before the first read of a pass. If the history since the last one is gone, it starts afresh.
   */
  void begin() {
    if (notebook
        .since()
        .filter(since ->
            reaches(sides.source(), since.source()) && reaches(sides.target(), since.target()))
        .isEmpty()) {
      notebook.clear();
      notebook.advance(
          new Notebook.Since(
              Position.after(sides.source().committed()),
              Position.after(sides.target().committed())));
    }
  }

  private static boolean reaches(Feed feed, Position position) {
    try {
      return feed.hasHistoryFrom(position.timestamp());
    } catch (ServerError failed) {
      if (!failed.isForbidden()) {
        throw failed;
      }
      return false;
    }
  }

  /** Whether the histories show every write to this pair, on both sides. */
  boolean shows(Pair pair) {
    return Stream.of(sides.source().kind(), sides.target().kind())
        .allMatch(kind ->
            kind == Feed.Kind.OPLOG
                || (kind == Feed.Kind.CHANGE_STREAM && !pair.spec().isTimeSeries()));
  }

  /**
   * Says whether either catalog may have changed.
   *
   * @param rescan is told of pairs whose scan counts for nothing any more
   */
  boolean catchUp(Collection<Pair> pairs, Consumer<Pair> rescan) throws InterruptedException {
    Notebook.Since since = notebook.since().orElseThrow();
    var ddl =
        new AtomicBoolean(
            Stream.of(sides.source(), sides.target())
                .anyMatch(feed -> feed.missesDdl() || feed.kind() == Feed.Kind.NONE));
    Position source = read(true, since.source(), pairs, ddl, rescan);
    notebook.advance(new Notebook.Since(source, read(false, since.target(), pairs, ddl, rescan)));
    return ddl.get();
  }

  private Position read(
      boolean onSource,
      Position from,
      Collection<Pair> pairs,
      AtomicBoolean ddl,
      Consumer<Pair> rescan)
      throws InterruptedException {
    Feed feed = onSource ? sides.source() : sides.target();
    boolean byUuid = feed.kind() == Feed.Kind.OPLOG;
    Map<Object, List<Pair>> index =
        pairs.stream()
            .collect(
                Collectors.groupingBy(pair ->
                    byUuid
                        ? (onSource ? pair.spec().sourceUuid() : pair.targetUuid())
                        : (onSource ? pair.spec().sourceName() : pair.spec().namespace())));
    return History.read(
        feed,
        from,
        feed.committed(),
        entry -> {
          if (entry.isWrite()) {
            for (Pair pair : index.getOrDefault(byUuid ? entry.uuid() : entry.name(), List.of())) {
              if (notebook.hasBegun(pair)) {
                notebook.suspect(
                    pair, List.of(onSource ? pair.reshaper().toTarget(entry.key()) : entry.key()));
              }
            }
          } else if (entry.names().stream()
              .anyMatch(name ->
                  onSource
                      ? sides.selection().reaches(name.database())
                      : sides.selection().mayWriteTo(name.database()))) {
            ddl.set(true);
            if (!HARMLESS.contains(entry.command())
                && !(byUuid && entry.command().equals("renameCollection"))) {
              (byUuid ? Stream.ofNullable(entry.uuid()) : entry.names().stream())
                  .forEach(id -> index.getOrDefault(id, List.of()).forEach(rescan));
            }
          }
        });
  }
}
