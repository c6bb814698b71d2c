package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.Server;
import java.util.Set;
import java.util.function.Consumer;

/**
 * An index in the form that a target can build. Old servers let in options and key values that no
 * server takes now.
 */
public final class IndexForm {
  private static final Set<String> OPTIONS =
      Set.of(
          "v",
          "key",
          "name",
          "unique",
          "prepareUnique",
          "sparse",
          "background",
          "hidden",
          "expireAfterSeconds",
          "partialFilterExpression",
          "collation",
          "storageEngine",
          "weights",
          "default_language",
          "language_override",
          "textIndexVersion",
          "2dsphereIndexVersion",
          "coarsestIndexedLevel",
          "finestIndexedLevel",
          "bits",
          "min",
          "max",
          "bucketSize",
          "wildcardProjection",
          "originalSpec",
          "clustered");
  private static final Set<String> KINDS =
      Set.of("2d", "2dsphere", "2dsphere_bucket", "text", "hashed", "geoHaystack");
  private static final int GEO_VERSION_BEFORE_8_3 = 3;

  private IndexForm() {}

  /**
   * Leaves an index that needs no change as it is.
   *
   * @param conversions is told each thing that had to change
   */
  public static Doc convert(Doc index, Server server, Consumer<String> conversions) {
    DocBuilder out = Doc.builder();
    for (Field option : index) {
      if (!OPTIONS.contains(option.name())) {
        conversions.accept("the option " + option.name() + ", which has no effect, is left out");
      } else if (option.nameIs("v") && option.asInt() == 0) {
        conversions.accept("index version 0 becomes the target's own");
      } else if (option.nameIs("2dsphereIndexVersion")
          && option.asInt() > GEO_VERSION_BEFORE_8_3
          && !server.isAtLeast(Release.V8_3)) {
        conversions.accept("2dsphereIndexVersion " + option.asInt() + " becomes the target's own");
      } else if (option.nameIs("key")) {
        out.beginLike(option);
        for (Field part : option.asDoc()) {
          if (part.isNumber()
              ? Math.abs(part.asDouble()) > 0
              : KINDS.contains(option.asDoc().text(part.name()))) {
            out.add(part);
          } else {
            conversions.accept(
                "the key value of " + part.name() + " becomes 1, which is what it meant");
            out.put(part.name(), 1);
          }
        }
        out.end();
      } else {
        out.add(option);
      }
    }
    return out.build();
  }

  /** As it is built while changes arrive. */
  static Doc toBuild(CollectionSpec spec, Doc index, Server server) {
    return Expiry.held(withTrueExpiry(spec, index, server), server);
  }

  static Doc withTrueExpiry(CollectionSpec spec, Doc index, Server server) {
    Doc converted = convert(index, server, _ -> {});
    // A listing leaves the simple collation out, and a build without one would take the
    // collection's.
    boolean simple = spec.options().has("collation") && !index.has("collation");
    return simple
        ? converted.without().put("collation", Doc.json("{locale: 'simple'}")).build()
        : converted;
  }
}
