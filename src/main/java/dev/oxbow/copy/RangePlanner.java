package dev.oxbow.copy;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Range;
import dev.oxbow.mongo.Capability;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Release;
import dev.oxbow.select.Reshaper;
import dev.oxbow.select.Shape;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Splits a collection into ranges of about equal size. The server sorts the bounds, so its own
 * order of ids holds.
 */
final class RangePlanner {
  private static final long SMALLEST_RANGE_BYTES = 4 << 20;
  private static final int MOST_RANGES = 256;
  private static final int SAMPLES_PER_RANGE = 16;

  /** The server's sample of a small collection can be badly skewed. */
  private static final int FEWEST_TO_SAMPLE = 50_000;

  /** To list the ids of smaller documents costs about as much as to read them. */
  private static final int WORTH_LISTING_BYTES = 1024;

  /**
   * The server samples by a full scan when it is asked for more than a twentieth of a collection.
   */
  private static final int DOCUMENTS_PER_SAMPLE = 25;

  /** Long ids as bounds would overfill the stored plan. */
  private static final int LONGEST_BOUND_BYTES = 4096;

  private static final int SAMPLES_PER_SHARD = 200;

  /**
   * A filter that leaves less than this share is read by its own index, and not by that of {@code
   * _id}.
   */
  private static final int SELECTIVE = 10;

  private RangePlanner() {}

  static List<Range> plan(Scan scan) {
    Catalog.Size size = scan.size();
    if (!readsInOrder(scan)) {
      return List.of(Range.unordered());
    }
    int wanted =
        Math.clamp(Math.min(size.documents(), size.bytes() / SMALLEST_RANGE_BYTES), 1, MOST_RANGES);
    var bounds = new Bounds(scan.reshaper());
    int samples = wanted * SAMPLES_PER_RANGE;
    boolean sample = size.documents() >= Math.max(FEWEST_TO_SAMPLE, samples * DOCUMENTS_PER_SAMPLE);
    if (wanted > 1 && (sample || scan.averageDocumentBytes() >= WORTH_LISTING_BYTES)) {
      bounds.spacing = sample ? SAMPLES_PER_RANGE : Math.ceilDiv(size.documents(), wanted);
      scan.aggregate(
          sample
              ? List.of(
                  sample(samples),
                  Doc.json("{$group: {_id: '$_id'}}"),
                  Doc.json("{$sort: {_id: 1}}"))
              : List.of(Doc.json("{$sort: {_id: 1}}"), Doc.json("{$project: {_id: 1}}")),
          bounds);
    }
    bounds.ranges.add(Range.between(bounds.last, null));
    return bounds.ranges;
  }

  /** A capped collection's order is its own, and servers take no bounds on some clustered ones. */
  private static boolean readsInOrder(Scan scan) {
    CollectionSpec spec = scan.target().spec();
    Shape shape = scan.reshaper().shape();
    return !spec.isCapped()
        && scan.source().server().can(Capability.INDEX_BOUNDS)
        && !(spec.isTimeSeries() && !scan.source().server().isAtLeast(Release.V7_0))
        && !(spec.options().has("clusteredIndex")
            && (spec.options().has("collation") || !scan.source().server().isAtLeast(Release.V7_0)))
        && !(shape.filters()
            && Filters.isSelective(
                scan.source(), scan.name(), shape.filter(), scan.size().documents() / SELECTIVE));
  }

  /**
   * Shard keys that divide the collection evenly among the target's shards. None, if the target
   * hashes the key.
   */
  static List<Doc> shardBounds(Scan scan) {
    Doc key = scan.target().spec().shardKey();
    List<String> paths = key.names();
    Shape shape = scan.reshaper().shape();
    int shards = scan.target().shards();
    // Masked values sort in another order than the source's.
    if (shards == 1
        || paths.stream().anyMatch(path -> !key.get(path).isNumber() || shape.masksPartOf(path))) {
      return List.of();
    }
    DocBuilder values = Doc.builder().begin("$group").begin("_id");
    for (int i = 0; i < paths.size(); i++) {
      values
          .begin("f" + i)
          .putKeys(
              "$ifNull",
              List.of(
                  Doc.builder().put("_id", "$" + paths.get(i)).build().id(),
                  Doc.json("{_id: null}").id()))
          .end();
    }
    var samples = new ArrayList<Doc>();
    scan.aggregate(
        List.of(
            sample(shards * SAMPLES_PER_SHARD),
            Doc.builder().put("$match", shape.filter()).build(),
            values.build(),
            Doc.json("{$sort: {_id: 1}}")),
        sampled -> {
          DocBuilder bound = Doc.builder();
          IntStream.range(0, paths.size())
              .forEach(i -> bound.put(paths.get(i), sampled.child("_id").find("f" + i)));
          samples.add(bound.build());
        });
    return IntStream.range(1, shards)
        .map(shard -> shard * samples.size() / shards)
        .filter(index -> index > 0)
        .distinct()
        .mapToObj(samples::get)
        .toList();
  }

  private static Doc sample(int size) {
    return Doc.builder().begin("$sample").put("size", size).build();
  }

  /** Makes a bound of every so many ids. */
  private static final class Bounds implements Consumer<Doc> {
    final List<Range> ranges = new ArrayList<>();
    final Reshaper reshaper;
    long spacing;
    long passed;

    @Nullable Key last;

    Bounds(Reshaper reshaper) {
      this.reshaper = reshaper;
    }

    @Override
    public void accept(Doc document) {
      Key id = reshaper.toTarget(document.id());
      if (++passed > spacing
          && !id.equals(last)
          && id.size() <= LONGEST_BOUND_BYTES
          && ranges.size() < MOST_RANGES) {
        ranges.add(Range.between(last, id));
        last = id;
        passed = 1;
      }
    }
  }
}
