package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.select.Selection;
import dev.oxbow.select.Shape;
import java.util.Optional;
import java.util.Set;

/** Tells the collections that Oxbow carries exactly from those that it must refuse. */
final class Support {
  private static final Set<String> CARRIED_OPTIONS =
      Set.of(
          "validator",
          "validationLevel",
          "validationAction",
          "collation",
          "storageEngine",
          "indexOptionDefaults",
          "changeStreamPreAndPostImages",
          "capped",
          "size",
          "max",
          "clusteredIndex",
          "expireAfterSeconds",
          "timeseries",
          "viewOn",
          "pipeline");

  private Support() {}

  /**
   * The options that describe a collection, less those that say how or where this one came to be.
   */
  static Doc portable(Doc options) {
    Doc rest =
        options
            .without(
                "create", "idIndex", "temp", "uuid", "flags", "autoIndexId", "recordIdsReplicated")
            .build();
    return rest.has("timeseries") ? rest.without("validator", "clusteredIndex").build() : rest;
  }

  /** Why this collection cannot be carried, if it cannot. */
  static Optional<String> obstacle(CollectionSpec spec, Selection selection, Feed feed) {
    Namespace name = spec.sourceName();
    return reason(spec, selection, feed).map(reason -> cannotCarry(name, reason));
  }

  static String cannotCarry(Namespace name, String reason) {
    return name + " cannot be carried: " + reason + ". Leave it out with --exclude '" + name + "'.";
  }

  private static Optional<String> reason(CollectionSpec spec, Selection selection, Feed feed) {
    Shape shape = selection.shapeOf(spec.sourceName());
    if (selection.isAmbiguous(spec.sourceName())) {
      return Optional.of("two --include options ask for it in different shapes");
    } else if (spec.isTimeSeries() && feed.kind() == Feed.Kind.CHANGE_STREAM) {
      return Optional.of(
          "it is a time series, and the change streams by which this source is read do not show its"
              + " writes");
    } else if (spec.isTimeSeries() && (shape.changesDocuments() || !shape.shardKey().isEmpty())) {
      return Optional.of(
          "it is a time series, which travels as whole buckets, with no filter, mask or shardKey");
    } else if (spec.isCapped() && (shape.filters() || !shape.shardKey().isEmpty())) {
      return Optional.of(
          "it is capped, so it cannot be sharded, and with a filter it would evict other documents"
              + " than the source");
    } else if (spec.isView() && spec.options().text("viewOn").isEmpty()) {
      return Optional.of(
          "it is a view, and a collection that it reads is renamed into another database than the"
              + " view");
    } else if (spec.options().has("expireAfterSeconds") && shape.masksPartOf("_id")) {
      return Optional.of("it expires documents by their _id, which is masked");
    }
    return spec.options().names().stream()
        .filter(option -> !CARRIED_OPTIONS.contains(option))
        .findFirst()
        .map(option -> "it has the option " + option);
  }
}
