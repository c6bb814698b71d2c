package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Backoff;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Objects;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Gets a command past a service that turns work away for its rate, or takes only small commands.
 */
final class Pacer {
  private static final int THROTTLED = 16_500;
  private static final int TOO_LARGE = 10_334;
  private static final int ROOM_PER_ITEM = 16;

  private final int mostBytes;
  private final UnaryOperator<Doc> wire;
  private Backoff backoff = new Backoff();

  /**
   * @param wire sends a command as it is
   */
  Pacer(int mostBytes, UnaryOperator<Doc> wire) {
    this.mostBytes = mostBytes;
    this.wire = wire;
  }

  Doc send(Doc command) {
    String list = Commands.ITEMS.get(command.first().name());
    if (list == null) {
      return untilTaken(command);
    }
    Doc first =
        command.size() > mostBytes && mostBytes < Doc.MAX_BYTES ? null : untilTaken(command);
    return first != null && first.docs("writeErrors").stream().noneMatch(Pacer::isThrottled)
        ? first
        : new Parts(command, list).finish(first);
  }

  private static boolean isThrottled(Doc error) {
    return error.number("code") == THROTTLED;
  }

  private Doc untilTaken(Doc command) {
    while (true) {
      try {
        return wire.apply(command);
      } catch (ServerError failed) {
        if (failed.code() != THROTTLED) {
          throw failed;
        }
        pause();
      }
    }
  }

  private void pause() {
    try {
      backoff.pause();
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
      throw new Setback("it was stopped while the server was turning work away");
    }
  }

  /** One write command, sent in parts and answered as if it had been whole. */
  private final class Parts {
    private final Doc command;
    private final String list;
    private final List<Doc> items;
    private final boolean ordered;
    private final Deque<Integer> left = new ArrayDeque<>();
    private final List<Doc> errors = new ArrayList<>();
    private long count;

    Parts(Doc command, String list) {
      this.command = command;
      this.list = list;
      items = command.docs(list);
      ordered = !command.has("ordered") || command.isTrue("ordered");
    }

    Doc finish(@Nullable Doc first) {
      List<Integer> all = IntStream.range(0, items.size()).boxed().toList();
      Doc reply = Objects.requireNonNullElse(first, Doc.EMPTY);
      if (first == null) {
        left.addAll(all);
      } else {
        note(all, first);
      }
      while (!left.isEmpty() && (errors.isEmpty() || !ordered)) {
        List<Integer> part = nextPart();
        if (items.get(part.getFirst()).size() > mostBytes) {
          errors.add(
              Doc.builder()
                  .put("index", part.getFirst())
                  .put("code", TOO_LARGE)
                  .put("errmsg", "it takes no document above " + (mostBytes >> 20) + " MB")
                  .build());
        } else {
          reply =
              untilTaken(
                  command
                      .without(list)
                      .putDocs(list, part.stream().map(items::get).toList())
                      .build());
          note(part, reply);
        }
      }
      DocBuilder whole = reply.without("n", "writeErrors").put("n", count);
      return (errors.isEmpty() ? whole : whole.putDocs("writeErrors", errors)).build();
    }

    private List<Integer> nextPart() {
      var part = new ArrayList<Integer>();
      long bytes = 0;
      while (!left.isEmpty()
          && ((bytes += items.get(left.getFirst()).size() + ROOM_PER_ITEM) <= mostBytes
              || part.isEmpty())) {
        part.add(left.removeFirst());
      }
      return part;
    }

    private void note(List<Integer> part, Doc reply) {
      count += reply.number("n");
      var again = new ArrayList<Integer>();
      for (Doc error : reply.docs("writeErrors")) {
        int at = error.get("index").asInt();
        if (isThrottled(error)) {
          // An ordered command has stopped there.
          again.addAll(part.subList(at, ordered ? part.size() : at + 1));
        } else {
          errors.add(error.without("index").put("index", part.get(at)).build());
        }
      }
      again.stream().distinct().toList().reversed().forEach(left::addFirst);
      if (!again.isEmpty()) {
        backoff = again.size() < part.size() ? new Backoff() : backoff;
        pause();
      }
    }
  }
}
