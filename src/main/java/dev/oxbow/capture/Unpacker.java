package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.flow.Position;
import java.util.ArrayList;
import java.util.List;

/**
 * Opens the oplog entries that stand for many operations: batches and transactions.
 *
 * <p>A transaction that spans entries is passed over until its commit, and then read again by
 * following the links between its entries. So an open transaction holds back no checkpoint, and a
 * large one is never in memory whole.
 */
final class Unpacker {
  /** The {@code multiOpType} of entries that link to each other only to make a write retryable. */
  private static final int APPLIED_SEPARATELY = 1;

  /** Takes the operations that an entry commits, in order. */
  interface Receiver {
    /**
     * Takes one.
     *
     * @param visibleFrom the time from which reads show it, which for a prepared transaction is
     *     before its entry
     */
    void accept(Operation operation, Position position, long visibleFrom)
        throws InterruptedException;
  }

  private final Oplog oplog;
  private final Receiver receiver;
  private int unpacked;

  Unpacker(Oplog oplog, Receiver receiver) {
    this.oplog = oplog;
    this.receiver = receiver;
  }

  void unpack(Operation entry) throws InterruptedException {
    unpacked = 0;
    switch (entry.command()) {
      case "applyOps" -> {
        if (!entry.entry().has("txnNumber") || isSeparate(entry.entry())) {
          batch(entry.body(), entry.timestamp());
        } else if (!isUncommitted(entry.entry())) {
          transaction(entry, entry.timestamp());
        }
      }
      case "commitTransaction" -> transaction(entry, entry.body().get("commitTimestamp").asLong());
      default -> receiver.accept(entry, Position.after(entry.timestamp()), entry.timestamp());
    }
  }

  private void batch(Doc body, long timestamp) throws InterruptedException {
    for (Operation operation : operations(body)) {
      if (operation.command().equals("applyOps")) {
        batch(operation.body(), timestamp);
      } else {
        pass(operation, timestamp, timestamp);
      }
    }
  }

  /**
   * A transaction's only commands create empty collections, so they can go first and leave its
   * writes in one piece.
   */
  private void transaction(Operation commit, long visibleFrom) throws InterruptedException {
    var earlier = new ArrayList<Long>();
    var commands = new ArrayList<>(commandsIn(commit.body()));
    for (long link = previous(commit.entry()); link != 0; ) {
      Doc part = oplog.entryAt(link);
      if (!isUncommitted(part)) {
        break;
      }
      earlier.addFirst(link);
      commands.addAll(0, commandsIn(part.child("o")));
      link = previous(part);
    }
    for (Operation command : commands) {
      pass(command, commit.timestamp(), visibleFrom);
    }
    for (long timestamp : earlier) {
      writes(oplog.entryAt(timestamp).child("o"), commit.timestamp(), visibleFrom);
    }
    writes(commit.body(), commit.timestamp(), visibleFrom);
  }

  private void writes(Doc body, long timestamp, long visibleFrom) throws InterruptedException {
    for (Operation operation : operations(body)) {
      if (!operation.isCommand()) {
        pass(operation, timestamp, visibleFrom);
      }
    }
  }

  private void pass(Operation operation, long timestamp, long visibleFrom)
      throws InterruptedException {
    receiver.accept(operation, new Position(timestamp, ++unpacked), visibleFrom);
  }

  static List<Operation> commandsIn(Doc body) {
    var commands = new ArrayList<Operation>();
    for (Operation operation : operations(body)) {
      if (operation.isCommand()) {
        commands.add(Operation.of(operation.entry().detach()));
      }
    }
    return commands;
  }

  private static Iterable<Operation> operations(Doc body) {
    List<Doc> packed = body.docs("applyOps");
    return () -> packed.stream().map(Operation::of).iterator();
  }

  private static boolean isUncommitted(Doc entry) {
    Doc body = entry.child("o");
    return body.isTrue("partialTxn") || body.isTrue("prepare");
  }

  private static boolean isSeparate(Doc entry) {
    Field type = entry.find("multiOpType");
    return type != null && type.asInt() == APPLIED_SEPARATELY;
  }

  private static long previous(Doc entry) {
    Field timestamp = entry.child("prevOpTime").find("ts");
    return timestamp == null ? 0 : timestamp.asLong();
  }
}
