package dev.oxbow.job;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Handover;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.stream.Stream;

/**
 * {@code oxbow cutover}: it asks the job's process, runs the job itself where there is none, or
 * reverses a job that was switched.
 */
public final class Switching {
  private final Home home;
  private final JobFiles files;
  private final Supplier<SyncRequest> saved;
  private final Reporter reporter;
  private final Consent consent;
  private final Consumer<String> progress;

  /**
   * @param saved the job's request with its secrets, which is asked for only if the job is not
   *     running
   */
  public Switching(
      Home home,
      JobFiles files,
      Supplier<SyncRequest> saved,
      Reporter reporter,
      Consent consent,
      Consumer<String> progress) {
    this.home = home;
    this.files = files;
    this.saved = saved;
    this.reporter = reporter;
    this.consent = consent;
    this.progress = progress;
  }

  public Answer declare() throws IOException, InterruptedException {
    if (!files.isRunning()) {
      throw new Refusal(
          "The job "
              + files.name()
              + " is not running, and has to carry the writes of both sides. Start it with `oxbow"
              + " resume`.");
    }
    return new Mailbox(files).send(new Order.DeclareSwitch(), progress);
  }

  public Answer cutOver(Order.CutOver order) throws IOException, InterruptedException {
    SavedJob job = files.saved();
    boolean reverse =
        order.reverse() || (files.switchover().hasBegun(job) && files.switchover().reverse());
    if (files.isRunning()) {
      if (files.switchover().endOf(job).isPresent()) {
        throw new Refusal(
            "The job "
                + files.name()
                + " is cut over, and its process is ending or turning around. See `oxbow status`.");
      }
      return new Mailbox(files)
          .send(new Order.CutOver(reverse, order.quiet(), order.timeout()), progress);
    }
    SyncRequest request = saved.get();
    Optional<Position> held =
        Ends.with(
            request,
            home,
            ends ->
                Patience.check(() -> {
                  var _ = ends.requireStored();
                  if (reverse) {
                    var _ = Reversal.requestFor(request, ends);
                  }
                  return ends.ledger()
                      .handover()
                      .filter(Handover::isFinal)
                      .flatMap(_ -> ends.ledger().checkpoint())
                      .map(Checkpoint::position);
                }));
    Answer answer = held.isPresent() ? again(request, held.get()) : runHere(request, order);
    if (answer.outcome() != Answer.Outcome.DONE || !reverse) {
      return answer;
    }
    answer.lines().forEach(reporter::notice);
    return turnAround(request);
  }

  private Answer again(SyncRequest request, Position held) throws IOException {
    SavedJob job = files.saved();
    if (files.switchover().endOf(job).isEmpty()) {
      files.change(state -> state.ended(job.sourceIdentity(), Switchover.End.at(held, null)));
    }
    Status status = LateWrites.shownIn(files.status(), files, Optional.of(request.source()));
    return Answer.of(
        Answer.Outcome.DONE,
        Stream.of(
                Stream.of("The job " + files.name() + " has been switched."),
                status.warnings().stream()
                    .skip(files.status().warnings().size())
                    .map(line -> "Warning: " + line),
                Hold.lastWords(request.target(), held).stream())
            .flatMap(lines -> lines)
            .toList());
  }

  private Answer runHere(SyncRequest request, Order.CutOver order)
      throws IOException, InterruptedException {
    SavedJob job = files.saved();
    Status.Verification verification = files.status().verification();
    if (!files.switchover().hasBegun(job)
        && (verification == null || !verification.allowsCutover())) {
      throw new Refusal(
          "The job "
              + files.name()
              + " is not ready for cutover: it is not running, and has not been verified. Run"
              + " `oxbow resume` with no end set, or `oxbow verify`.");
    }
    files.change(state -> state.begun(job.sourceIdentity(), state.reverse()));
    var sync =
        new Sync(
            request.following(new Until.Stopped()), home, Reporter.noticesOnly(reporter), consent);
    var answer = new AtomicReference<Answer>();
    try (var crew = new Crew()) {
      crew.start(() -> {
        try {
          answer.set(
              sync.order(new Order.CutOver(false, order.quiet(), order.timeout()), progress));
        } finally {
          var _ = sync.stop();
        }
      });
      var _ = sync.run();
      crew.await();
    }
    return Objects.requireNonNull(answer.get());
  }

  private Answer turnAround(SyncRequest forward) throws IOException, InterruptedException {
    SyncRequest back =
        Ends.with(forward, home, ends -> Patience.check(() -> Reversal.requestFor(forward, ends)));
    Outcome outcome = new Sync(back.following(new Until.CaughtUp()), home, reporter, consent).run();
    files.save(files.saved().untilStopped());
    if (!outcome.finished()) {
      throw new Halt(
          "The job "
              + files.name()
              + " is reversed, but was stopped before it had caught up. Go on with `oxbow"
              + " resume`.");
    }
    return Answer.of(
        Answer.Outcome.DONE,
        List.of(
            "The job "
                + files.name()
                + " is reversed, and "
                + back.target().hosts()
                + " has caught up. Keep it current with `oxbow resume "
                + files.name()
                + "`."));
  }
}
