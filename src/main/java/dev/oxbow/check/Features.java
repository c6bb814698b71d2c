package dev.oxbow.check;

import dev.oxbow.apply.IndexForm;
import dev.oxbow.apply.Sharder;
import dev.oxbow.bson.Doc;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.ServerError;
import java.util.HashMap;
import java.util.List;
import java.util.stream.Stream;

/**
 * Finds what the selected collections use and the target lacks.
 *
 * @param server the target, as its feature compatibility version lets it behave
 */
public record Features(Server source, Deployment target, Server server, Findings findings) {
  private static final String TOPIC = "features";
  private static final int INCOMPATIBLE_COLLATION = 161;

  /** A standalone server takes the job's first records in one document. */
  private static final int MOST_CATALOG_BYTES = 6 << 20;

  public void check(List<CollectionSpec> collections, boolean merge) {
    var collations = new HashMap<Doc, CollectionSpec>();
    for (CollectionSpec spec : collections) {
      checkOptions(spec, merge);
      spec.indexes().forEach(index -> checkIndex(spec, index));
      Stream.concat(Stream.of(spec.options()), spec.indexes().stream())
          .map(holder -> holder.child("collation"))
          .filter(collation -> collation.has("version"))
          .forEach(collation -> collations.putIfAbsent(collation, spec));
    }
    collations.forEach(this::checkCollation);
    if (server.isStandalone()
        && collections.stream().mapToLong(spec -> spec.toDoc().size() + 200L).sum()
            > MOST_CATALOG_BYTES) {
      findings.block(
          TOPIC,
          "One job can take only about 10,000 collections to a standalone server. Split the"
              + " selection, or make the target a replica set.");
    }
  }

  private void checkOptions(CollectionSpec spec, boolean merge) {
    Doc options = spec.options();
    if (spec.isTimeSeries()) {
      if (server.wireVersion() < source.wireVersion() || !server.isAtLeast(Release.V5_0)) {
        block(
            spec,
            "is a time series, whose buckets an older server may not be able to read. Use a target"
                + " of the source's version or later");
      }
    } else if (options.has("clusteredIndex")) {
      needs(Release.V6_0, spec, "is clustered");
    }
    if (options.has("changeStreamPreAndPostImages")) {
      needs(Release.V6_0, spec, "has the option changeStreamPreAndPostImages");
    }
    if (spec.isCapped()
        && source.isAtLeast(Release.V6_0)
        && (options.number("size") % 256 != 0 || options.number("size") < 4096)) {
      needs(Release.V7_0, spec, "is capped at a size that older servers round up");
    }
    if (spec.isCapped() && merge) {
      block(
          spec,
          "is capped, so a merge would evict the other sources' documents. Move it by a job without"
              + " --merge");
    }
  }

  private void checkIndex(CollectionSpec spec, Doc index) {
    String name = "has the index " + CollectionSpec.indexName(index) + ", which ";
    Doc key = index.child("key");
    List<String> fields = key.names();
    if (index.isTrue("hidden")) {
      needs(Release.V4_4, spec, name + "is hidden");
    }
    if (index.isTrue("prepareUnique")) {
      needs(Release.V6_0, spec, name + "is being made unique");
    }
    if (fields.size() > 1 && fields.stream().anyMatch(field -> key.text(field).equals("hashed"))) {
      needs(Release.V4_4, spec, name + "is compound and hashed");
    }
    if (fields.size() > 1 && fields.stream().anyMatch(field -> field.endsWith("$**"))) {
      needs(Release.V7_0, spec, name + "is a compound wildcard index");
    }
    if (index.child("partialFilterExpression").toString().matches("(?s).*\"\\$(or|in)\".*")) {
      needs(Release.V6_0, spec, name + "has $or or $in in its filter");
    }
    if (fields.stream().anyMatch(field -> key.text(field).equals("geoHaystack"))
        && server.isAtLeast(Release.V5_0)) {
      block(
          spec,
          name
              + "is of the kind geoHaystack that 5.0 removed. Replace it on the source by a 2d"
              + " index");
    }
    if (server.isSharded()
        && !spec.shardKey().isEmpty()
        && CollectionSpec.isUnique(index)
        && !Sharder.startsWith(index, spec.shardKey())) {
      block(
          spec,
          name
              + "is unique and does not start with the shardKey, so a sharded collection cannot"
              + " enforce it. Choose another shardKey");
    }
    var _ =
        IndexForm.convert(
            index,
            server,
            change ->
                findings.warn(
                    TOPIC, spec.sourceName() + " " + name + "is converted: " + change + "."));
  }

  /** A query with the collation fails as a build with it would. */
  private void checkCollation(Doc collation, CollectionSpec spec) {
    try {
      var _ =
          target.findOne(
              Namespace.OXBOW_DATABASE,
              Commands.find("jobs", Doc.EMPTY).put("collation", collation).build());
    } catch (ServerError failed) {
      if (failed.code() == INCOMPATIBLE_COLLATION) {
        block(
            spec,
            "uses version "
                + collation.text("version")
                + " of the collation "
                + collation.text("locale")
                + ", and the target's build has another. Use a build with the same ICU version");
      } else if (!failed.isForbidden()) {
        throw failed;
      }
    }
  }

  private void needs(Release release, CollectionSpec spec, String what) {
    if (!server.isAtLeast(release)) {
      block(
          spec,
          what
              + ". That needs a target of "
              + release
              + " or later, with that feature compatibility version. Upgrade it");
    }
  }

  private void block(CollectionSpec spec, String text) {
    findings.block(
        TOPIC,
        spec.sourceName()
            + " "
            + text
            + ", or leave it out with --exclude '"
            + spec.sourceName()
            + "'.");
  }
}
