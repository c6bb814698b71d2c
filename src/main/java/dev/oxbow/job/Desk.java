package dev.oxbow.job;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.verify.Repair;
import java.io.IOException;
import java.util.List;
import java.util.function.Consumer;

/** Carries out the orders that a running job is given. Any thread may bring one. */
final class Desk {
  private final Auditor auditor;
  private final Cutover cutover;
  private final Gate gate;

  /** Carries the lines that the operator has to agree to. */
  private static final class ConsentNeeded extends RuntimeException {
    final transient List<String> lines;

    ConsentNeeded(List<String> lines) {
      this.lines = lines;
    }
  }

  Desk(Auditor auditor, Cutover cutover, Gate gate) {
    this.auditor = auditor;
    this.cutover = cutover;
    this.gate = gate;
  }

  /** The answer is delivered before a cutover lets the job end. */
  void handle(Order order, Consumer<String> progress, Consumer<Answer> delivery)
      throws InterruptedException {
    try {
      delivery.accept(answer(order, progress));
    } finally {
      if (order instanceof Order.CutOver && cutover.isDone()) {
        gate.end();
      }
    }
  }

  private Answer answer(Order order, Consumer<String> progress) throws InterruptedException {
    try {
      return switch (order) {
        case Order.Verify(boolean full, boolean repair, boolean agreed) ->
            Answer.of(
                auditor.verify(
                    full,
                    repair
                        ? new Repair(lines -> {
                          if (!agreed) {
                            throw new ConsentNeeded(lines);
                          }
                        })
                        : null,
                    progress));
        case Order.CutOver wanted -> cutover.run(wanted, progress);
        case Order.DeclareSwitch _ -> cutover.declare(progress);
        case Order.Unfence _ -> cutover.unfence();
      };
    } catch (ConsentNeeded needed) {
      return Answer.of(Answer.Outcome.NEEDS_CONSENT, needed.lines);
    } catch (Refusal refusal) {
      return Answer.of(Answer.Outcome.REFUSED, List.of(String.valueOf(refusal.getMessage())));
    } catch (ServerError failed) {
      return Answer.of(Answer.Outcome.FAILED, List.of(failed.withNextStep()));
    } catch (Mailbox.Abandoned abandoned) {
      throw abandoned;
    } catch (IOException | RuntimeException failed) {
      return Answer.of(
          Answer.Outcome.FAILED,
          List.of(
              failed instanceof Halt
                  ? String.valueOf(failed.getMessage())
                  : "That failed: " + failed.getMessage() + ". Run the same command again."));
    }
  }
}
