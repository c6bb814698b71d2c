package dev.oxbow.cutover;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Release;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.select.Selection;
import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * The server's user write blocking. It stops a whole deployment, and outlasts restarts and
 * elections.
 */
public record Fence(Deployment deployment) {
  private static final Duration LONGEST_ATTEMPT = Duration.ofSeconds(1);
  private static final Duration LEFT_ALONE_FOR = Duration.ofSeconds(3);
  private static final List<String> WRITES =
      List.of("insert", "update", "delete", "findAndModify", "bulkWrite");

  /** Why it cannot hold the writes to this selection alone, if it cannot. */
  public Optional<String> obstacle(Selection selection) {
    if (!isOffered()) {
      return Optional.of("it has no write blocking, which came with MongoDB 6.0");
    }
    return selection.takesEverything()
        ? Optional.empty()
        : Optional.of("the job moves only a part of it, and a fence would stop all of it");
  }

  private boolean isOffered() {
    return deployment.server().isAtLeast(Release.V6_0) && !deployment.server().isStandalone();
  }

  /** What came of an attempt to raise it. */
  public enum Attempt {
    RAISED,
    FORBIDDEN,
    /** The server waits for open transactions first, and holds all other writers up meanwhile. */
    IN_THE_WAY
  }

  public Attempt raise() {
    DocBuilder command = command(true);
    // A cluster would go on with it after the time is up.
    if (!deployment.server().isSharded()) {
      command.put("maxTimeMS", LONGEST_ATTEMPT.toMillis());
    }
    try {
      deployment.runOnPrimary("admin", command.build());
      return Attempt.RAISED;
    } catch (ServerError failed) {
      if (!failed.isForbidden() && !failed.isPassing()) {
        throw failed;
      }
      return failed.isForbidden() ? Attempt.FORBIDDEN : Attempt.IN_THE_WAY;
    }
  }

  public void lift() {
    if (isOffered()) {
      deployment.runOnPrimary("admin", command(false).build());
    }
  }

  private static DocBuilder command(boolean blocked) {
    return Doc.builder().put("setUserWriteBlockMode", 1).put("global", blocked);
  }

  /** False too where this user may not see it. */
  public boolean stands() {
    try {
      return isOffered()
          && deployment
              .findOne(
                  "config",
                  Doc.json(
                      "{find: 'user_writes_critical_sections', filter: {blockUserWrites: true}}"))
              .isPresent();
    } catch (ServerError failed) {
      if (!failed.isForbidden()) {
        throw failed;
      }
      return false;
    }
  }

  /** Arranges for this connection's writes to pass it, and says whether they do. */
  public boolean letOxbowThrough() {
    if (takesWrites()) {
      return true;
    }
    deployment.passFence(!deployment.server().isSharded());
    boolean passes = takesWrites();
    deployment.passFence(passes);
    return passes;
  }

  private boolean takesWrites() {
    Doc probe = Doc.json("{_id: 'fence'}");
    try {
      deployment.run(
          Namespace.OXBOW_DATABASE,
          Commands.update(
                  "probe",
                  List.of(
                      Commands.statement(probe, Doc.json("{$inc: {tries: 1}}"))
                          .put("upsert", true)
                          .build()))
              .build());
      return true;
    } catch (ServerError failed) {
      if (failed.isPassing()) {
        throw failed;
      }
      return false;
    }
  }

  /**
   * Lifts it once no application has tried to write for a while. One that had not yet moved on
   * would otherwise have its next write acknowledged here.
   */
  public void liftWhenLeftAlone(Runnable whileWaiting) throws InterruptedException {
    long attempts = attempts();
    for (long since = System.nanoTime(); System.nanoTime() - since < LEFT_ALONE_FOR.toNanos(); ) {

      whileWaiting.run();
      Thread.sleep(200);
      long now = attempts();
      since = now == attempts ? since : System.nanoTime();
      attempts = now;
    }
    lift();
  }

  private long attempts() {
    Doc commands =
        deployment
            .runOnPrimary("admin", Doc.json("{serverStatus: 1}"))
            .child("metrics")
            .child("commands");
    return WRITES.stream().mapToLong(command -> commands.child(command).number("total")).sum();
  }
}
