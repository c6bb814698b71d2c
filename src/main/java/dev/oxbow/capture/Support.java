package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.Namespace;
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
          "changeStreamPreAndPostImages");

  private Support() {}

  /**
   * The options that describe a collection, less those that say how or where this one came to be.
   */
  static Doc portable(Doc options) {
    return options
        .without("create", "idIndex", "temp", "uuid", "flags", "autoIndexId", "recordIdsReplicated")
        .build();
  }

  /** Why this collection cannot be carried, if it cannot. */
  static Optional<String> obstacle(Namespace namespace, Doc options) {
    return kind(namespace, portable(options)).map(kind -> cannotCarry(namespace, kind));
  }

  static String cannotCarry(Namespace namespace, String kind) {
    return namespace
        + " is "
        + kind
        + ", which Oxbow cannot carry yet. Leave it out with --exclude '"
        + namespace
        + "'.";
  }

  private static Optional<String> kind(Namespace namespace, Doc options) {
    if (options.has("timeseries")) {
      return Optional.of("a time-series collection");
    } else if (options.has("viewOn")) {
      return Optional.of("a view");
    } else if (options.isTrue("capped")) {
      return Optional.of("a capped collection");
    } else if (options.has("clusteredIndex")) {
      return Optional.of("a clustered collection");
    } else if (namespace.collection().equals("system.js")) {
      return Optional.of("a store of server-side functions");
    }
    for (Field option : options) {
      if (!CARRIED_OPTIONS.contains(option.name()) && !option.nameIs("capped")) {
        return Optional.of("a collection with the option " + option.name());
      }
    }
    return Optional.empty();
  }
}
