package dev.oxbow.job;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Halt;
import dev.oxbow.ledger.Conflicts;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.ServerError;
import java.util.List;
import java.util.function.Consumer;

/** Lists the versions that lost on either side of a two-way job. */
public final class ConflictLog {
  private ConflictLog() {}

  /** Shows each as one line of canonical Extended JSON. */
  public static void forEach(String job, List<Endpoint> sides, Consumer<String> action) {
    for (Endpoint endpoint : sides) {
      try (Deployment deployment = Patience.connect(endpoint)) {
        new Conflicts(deployment, job)
            .forEach(conflict -> {
              DocBuilder line =
                  Doc.builder()
                      .put("lostOn", endpoint.side().toString())
                      .put("namespace", conflict.name().toString())
                      .put("_id", conflict.key())
                      .put("lostAt", conflict.lostAt().toString())
                      .put("wonAt", conflict.wonAt().toString());
              action.accept(
                  (conflict.document() == null
                          ? line.putNull("document")
                          : line.put("document", conflict.document()))
                      .build()
                      .toExactJson());
            });
      } catch (ServerError failed) {
        throw new Halt(failed.withNextStep());
      }
    }
  }
}
