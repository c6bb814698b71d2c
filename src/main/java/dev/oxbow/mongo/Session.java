package dev.oxbow.mongo;

import com.mongodb.ReadConcern;
import com.mongodb.TransactionOptions;
import com.mongodb.WriteConcern;
import com.mongodb.client.ClientSession;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.flow.Crew;

/** One server session, for one thread at a time: the home of its cursors and transactions. */
public final class Session implements AutoCloseable {
  private static final TransactionOptions DURABLE =
      TransactionOptions.builder()
          .readConcern(ReadConcern.LOCAL)
          .writeConcern(WriteConcern.MAJORITY)
          .build();

  private final Deployment deployment;
  private final ClientSession session;

  Session(Deployment deployment, ClientSession session) {
    this.deployment = deployment;
    this.session = session;
  }

  /** The form that {@code killSessions} takes. */
  public Doc id() {
    return Doc.of(session.getServerSession().getIdentifier());
  }

  public Doc run(String database, Doc command) {
    return deployment.run(session, database, command);
  }

  /** A cursor on this command's results. Nothing is sent until its first batch is asked for. */
  public Cursor open(String database, Doc command) {
    return new Cursor(this, database, command);
  }

  /**
   * Runs one read as a transaction of its own, which is the only way to read a snapshot before 5.0.
   * The driver's transactions cannot be given a time, so this one is spelled out.
   */
  public Doc readInTransaction(String database, DocBuilder read) {
    Doc transaction =
        Doc.builder()
            .put("txnNumber", session.getServerSession().advanceTransactionNumber())
            .put("autocommit", false)
            .build();
    Doc reply = run(database, read.addAll(transaction).put("startTransaction", true).build());
    run("admin", Doc.builder().put("abortTransaction", 1).addAll(transaction).build());
    return reply;
  }

  /**
   * Commits the body's writes to a majority, or none of them. After a failed commit, either may
   * have happened.
   */
  public void transact(Crew.Task body) throws InterruptedException {
    session.startTransaction(DURABLE);
    try {
      body.run();
      deployment.watched(
          "commitTransaction",
          () -> {
            session.commitTransaction();
            return true;
          });
    } finally {
      if (session.hasActiveTransaction()) {
        session.abortTransaction();
      }
    }
  }

  @Override
  public void close() {
    session.close();
  }
}
