package dev.oxbow.job;

import dev.oxbow.bson.Key;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How far each range of one collection's copy has come, as the target has it on record.
 *
 * @param ranges none for a collection that has needed no copy, or has not begun it
 */
public record RangeListing(String namespace, List<Line> ranges) {
  /** Keys are Extended JSON, and null at either end of the index. */
  public record Line(@Nullable String from, @Nullable String to, long documents, boolean done) {}

  public static RangeListing of(String job, Endpoint target, String namespace)
      throws IOException, InterruptedException {
    try (Deployment deployment = Patience.connect(target)) {
      var ledger = new Ledger(deployment, job);
      return new RangeListing(
          namespace,
          Patience.check(() -> ledger.rangesOf(namespace)).stream()
              .map(range ->
                  new Line(text(range.min()), text(range.max()), range.documents(), range.done()))
              .toList());
    }
  }

  private static @Nullable String text(@Nullable Key key) {
    return key == null ? null : key.toString().replaceFirst("(?s)^\\{\"_id\": (.*)}$", "$1");
  }
}
