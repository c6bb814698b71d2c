package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.ledger.Lease;
import dev.oxbow.mongo.Deployment;
import java.util.List;

/**
 * Loads the copy that a trail holds. A document that is there already is left as it is: if its
 * version matters, the trail brings it again after the copy.
 */
public record BatchLoader(Deployment target, Lease lease) {
  public static void expect(TargetCollection collection, long documents) {
    collection.expectedDocuments = documents;
  }

  /** Returns when a majority has the documents. It is safe to repeat. */
  public void load(TargetCollection collection, List<Doc> documents) throws InterruptedException {
    collection.whileItStays(() -> {
      lease.awaitCertainty();
      var _ = collection.load(documents, Deployment.MAJORITY, _ -> {});
      collection.copiedDocuments.addAndGet(documents.size());
    });
  }
}
