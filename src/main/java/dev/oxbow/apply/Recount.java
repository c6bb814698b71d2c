package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Deployment;

/**
 * A server that is killed goes on with the count and size that it last saved. If those are too
 * high, a capped collection evicts documents that the source still has, from then on.
 */
final class Recount {
  /** A larger one is read through only if its writes were interrupted. */
  private static final long QUICKLY_READ_BYTES = 1L << 30;

  private Recount() {}

  /** Before a run writes to the collection. */
  static void ifMiscounted(Deployment target, TargetCollection collection) {
    if (!collection.isCapped() || !target.server().capabilities().stock()) {
      return;
    }
    var catalog = new Catalog(target);
    Catalog.Size believed = catalog.dataSize(collection.storage(), true);
    if ((believed.bytes() <= QUICKLY_READ_BYTES || collection.dirtyKeys() > 0)
        && !believed.equals(catalog.dataSize(collection.storage(), false))) {
      target.run(collection.database(), Doc.builder().put("validate", collection.name()).build());
    }
  }
}
