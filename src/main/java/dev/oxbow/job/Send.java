package dev.oxbow.job;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Survey;
import dev.oxbow.check.Findings;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Topology;
import dev.oxbow.relay.Dispatch;
import dev.oxbow.time.SourceTime;
import java.io.IOException;
import java.util.List;

/**
 * A job that reads a source into its trail, and sends that through a tunnel or to other programs.
 * Its state is all on this machine.
 */
public final class Send extends Job {
  private final SendRequest request;
  private final Home home;
  private final Reporter reporter;

  public Send(SendRequest request, Home home, Reporter reporter) {
    this.request = request;
    this.home = home;
    this.reporter = reporter;
  }

  /** The checks that a new job begins with. It contacts no target. */
  public static Preflight.Report report(SendRequest request)
      throws IOException, InterruptedException {
    var findings = new Findings();
    try (Deployment source = Patience.connect(request.source())) {
      var _ = Sending.outlets(request);
      var _ = Patience.check(() -> Topology.identify(source));
      var _ = Patience.check(() -> Tap.survey(request, Feed.best(source), findings));
    } catch (Refusal refusal) {
      findings.block("request", String.valueOf(refusal.getMessage()));
    }
    return new Preflight.Report(
        findings.messages(Findings.Severity.BLOCKER).isEmpty(), findings.all());
  }

  @Override
  public Outcome run() throws IOException, InterruptedException {
    Sending.Outlets outlets = Sending.outlets(request);
    try (Deployment source = Patience.connect(request.source())) {
      Identity identity = Patience.check(() -> Topology.identify(source));
      var place =
          new Identity(request.target().fingerprint(), request.target().scheme(), List.of());
      JobFiles files =
          home.job(request.name() != null ? request.name() : Ends.defaultName(identity, place));
      files
          .savedIfAny()
          .filter(saved -> !saved.sends() || !saved.sourceIdentity().isSameAs(identity))
          .ifPresent(_ -> {
            throw Ends.nameTaken(files.name());
          });
      var terms = new Supervisor.Terms(files, request.until(), request.hasGoal(), new Warnings());
      try (var _ = files.lock();
          var tap = new Tap(request, source, identity, terms)) {
        var findings = new Findings();
        Survey.Result found =
            tap.isNew()
                ? Tap.admit(
                    files,
                    terms.warnings(),
                    findings,
                    () -> Tap.survey(request, tap.feed, findings))
                : null;
        if (tap.hasOtherTerms()) {
          throw new Refusal(
              "The job "
                  + files.name()
                  + " began with another selection, mask key or format, and its trail cannot change"
                  + " them. Give those again, or give a second job its own --name and target.");
        }
        files.save(
            SavedJob.ofTunnelEnd(
                files.name(),
                request.source(),
                request.target(),
                identity,
                place,
                request.conduct()));
        if (found != null) {
          tap.begin(
              found,
              startOf(tap.feed, found, terms.warnings()),
              request.mode() == Mode.CHANGES ? Dispatch.Start.CHANGES : Dispatch.Start.COPY);
        }
        admit(files);
        files.wish(JobFiles.Wish.RUN);
        reporter.notice(
            (found != null ? "Starting" : "Resuming")
                + " the job "
                + files.name()
                + ", from "
                + request.source().hosts()
                + " to "
                + request.target()
                + ".");
        Status last =
            new Supervisor(new Sending(request, tap, outlets), terms, reporter, this).supervise();
        tap.release();
        return terms.outcomeOf(last);
      }
    }
  }

  private Position startOf(Feed feed, Survey.Result found, Warnings warnings)
      throws InterruptedException {
    SourceTime from = request.from();
    if (from == null) {
      return Position.after(found.began());
    }
    Position start = StartCheck.startOf(feed, from, found.began());
    new Survey(feed, request.selection(), _ -> {})
        .reshuffleBetween(start.timestamp(), found.at())
        .all()
        .forEach(name ->
            warnings.accept(
                "The source has run DDL on "
                    + name
                    + " since --from. No event is sent for that, and its writes come under the name"
                    + " that it has now."));
    return start;
  }
}
