package dev.oxbow.copy;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Range;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Deployment;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Splits a collection into ranges of about equal size. The server sorts the bounds, so its own
 * order of ids holds.
 */
final class RangePlanner {
  private static final long SMALLEST_RANGE_BYTES = 4 << 20;
  private static final int MOST_RANGES = 256;
  private static final int SAMPLES_PER_RANGE = 16;

  /**
   * The server samples by a full scan when it is asked for more than a twentieth of a collection.
   */
  private static final int DOCUMENTS_PER_SAMPLE = 25;

  /** Long ids as bounds would overfill the stored plan. */
  private static final int LONGEST_BOUND_BYTES = 4096;

  private final Deployment source;

  RangePlanner(Deployment source) {
    this.source = source;
  }

  List<Range> plan(Namespace namespace, UUID uuid, Catalog.Size size) {
    int wanted =
        Math.clamp(Math.min(size.documents(), size.bytes() / SMALLEST_RANGE_BYTES), 1, MOST_RANGES);
    var bounds = new Bounds();
    if (wanted > 1) {
      int samples = wanted * SAMPLES_PER_RANGE;
      boolean sample = size.documents() >= (long) samples * DOCUMENTS_PER_SAMPLE;
      bounds.spacing = sample ? SAMPLES_PER_RANGE : Math.ceilDiv(size.documents(), wanted);
      List<Doc> pipeline =
          sample
              ? List.of(
                  Doc.builder().begin("$sample").put("size", samples).build(),
                  Doc.json("{$group: {_id: '$_id'}}"),
                  Doc.json("{$sort: {_id: 1}}"))
              : List.of(Doc.json("{$sort: {_id: 1}}"), Doc.json("{$project: {_id: 1}}"));
      var _ =
          Catalog.underCurrentName(
              namespace,
              name -> {
                Doc aggregate =
                    Doc.builder()
                        .put("aggregate", name)
                        .put("collectionUUID", uuid)
                        .putDocs("pipeline", pipeline)
                        .put("cursor", Doc.EMPTY)
                        .build();
                source.forEach(namespace.database(), aggregate, bounds);
                return bounds;
              });
    }
    bounds.ranges.add(Range.between(bounds.last, null));
    return bounds.ranges;
  }

  /** Makes a bound of every so many ids. */
  private static final class Bounds implements Consumer<Doc> {
    final List<Range> ranges = new ArrayList<>();
    long spacing;
    long passed;

    @Nullable Key last;

    @Override
    public void accept(Doc document) {
      Key id = document.id();
      if (++passed > spacing && id.size() <= LONGEST_BOUND_BYTES && ranges.size() < MOST_RANGES) {
        ranges.add(Range.between(last, id));
        last = id;
        passed = 1;
      }
    }
  }
}
