package dev.oxbow.job;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.ServerError;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a copy of the checkpoint where {@code --checkpoint} says, for others to read. The target's
 * own is the one that counts.
 */
final class CheckpointMirror implements AutoCloseable {
  private static final int FORMAT = 1;
  private static final Namespace USUAL = new Namespace(Namespace.OXBOW_DATABASE, "checkpoints");
  private static final Duration WRITE_EVERY = Duration.ofSeconds(1);

  private final Endpoint endpoint;
  private final String job;
  private final Warnings warnings;
  private @Nullable Deployment deployment;

  CheckpointMirror(Endpoint endpoint, String job, Warnings warnings) {
    this.endpoint = endpoint;
    this.job = job;
    this.warnings = warnings;
  }

  static Optional<Doc> stored(Deployment deployment, String job) {
    Namespace name = deployment.endpoint().namespaceOr(USUAL);
    return deployment.findOne(
        name.database(),
        Commands.find(name.collection(), Doc.builder().put("_id", job).build()).build());
  }

  /** Runs until interrupted. */
  void follow(Supplier<Optional<Checkpoint>> checkpoint) throws InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      checkpoint.get().ifPresent(this::write);
      Thread.sleep(WRITE_EVERY);
    }
  }

  /** Trouble with the mirror does not stop the job. */
  synchronized void write(Checkpoint checkpoint) {
    Namespace name = endpoint.namespaceOr(USUAL);

    DocBuilder fields =
        Doc.builder()
            .put("format", FORMAT)
            .addAll(checkpoint.position().toDoc())
            .put("time", Position.timeOf(checkpoint.position().timestamp()).toString())
            .put("applied", checkpoint.applied());
    Doc upsert =
        Commands.statement(Doc.builder().put("_id", job).build(), Commands.set(fields))
            .put("upsert", true)
            .build();
    try {
      if (deployment == null) {
        deployment = Deployment.connect(endpoint);
      }
      deployment.run(
          name.database(),
          Commands.update(name.collection(), List.of(upsert))
              .put("writeConcern", Deployment.ONE_MEMBER)
              .build());
    } catch (ServerError failed) {
      warnings.accept("The copy of the checkpoint is behind. " + failed.withNextStep());
    }
  }

  @Override
  public synchronized void close() {
    if (deployment != null) {
      deployment.close();
    }
  }
}
