package dev.oxbow.copy;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.capture.Feed;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.select.Reshaper;
import java.util.List;
import java.util.function.Consumer;

/**
 * What the reads of one collection's copy share.
 *
 * @param mustCover the time that no read may be older than
 */
record Scan(Feed feed, CopyTarget target, Reshaper reshaper, Catalog.Size size, long mustCover) {
  Deployment source() {
    return feed.source();
  }

  /** Where its documents were when the target last heard. */
  Namespace name() {
    return target.spec().storage(target.spec().sourceName());
  }

  long averageDocumentBytes() {
    return Math.max(1, size.bytes() / Math.max(1, size.documents()));
  }

  /**
   * Completes a read of the collection, so that it shows nothing too old, uncommitted or foreign.
   */
  Doc guarded(DocBuilder read) {
    CollectionSpec spec = target.spec();
    return read.put("collectionUUID", feed.readsByUuid(spec) ? spec.sourceUuid() : null)
        .put("readConcern", source().server().majorityAfter(mustCover))
        .build();
  }

  /** Shows nothing, if the collection is gone. */
  void aggregate(List<Doc> pipeline, Consumer<Doc> action) {
    var _ =
        Catalog.underCurrentName(
            name(),
            collection -> {
              source()
                  .forEach(
                      name().database(),
                      guarded(Commands.aggregate(collection, pipeline).put("allowDiskUse", true)),
                      action);
              return true;
            });
  }
}
