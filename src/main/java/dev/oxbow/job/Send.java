package dev.oxbow.job;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Survey;
import dev.oxbow.check.Findings;
import dev.oxbow.check.Rights;
import dev.oxbow.check.SelectionCheck;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Server;
import dev.oxbow.mongo.Topology;
import dev.oxbow.relay.Beginning;
import dev.oxbow.relay.Dispatch;
import dev.oxbow.relay.Outline;
import dev.oxbow.trail.Trail;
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
      var _ = Patience.check(() -> survey(request, Feed.best(source), findings));
    } catch (Refusal refusal) {
      findings.block("request", String.valueOf(refusal.getMessage()));
    }
    return new Preflight.Report(
        findings.messages(Findings.Severity.BLOCKER).isEmpty(), findings.all());
  }

  private static Survey.Result survey(SendRequest request, Feed feed, Findings findings)
      throws InterruptedException {
    if (feed.kind() == Feed.Kind.NONE && request.mode() != Mode.COPY) {
      throw new Refusal(
          "The source is a standalone server, which has no oplog to read changes from. Stop its"
              + " writes and use --mode copy.");
    } else if (request.mode() == Mode.CHANGES && !request.forEvents()) {
      throw new Refusal("A tunnel begins with a copy. Leave --mode changes out.");
    }
    Survey.Result found =
        new Survey(feed, request.selection(), warning -> findings.warn("selection", warning))
            .take();
    found.obstacles().forEach(obstacle -> findings.block("collections", obstacle));
    new Rights(feed.source())
        .checkSource(found.collections(), feed.kind() == Feed.Kind.CHANGE_STREAM, findings);
    var selection = new SelectionCheck(feed.source(), request.selection(), findings);
    // Whether a shardKey can be had is for the receiver to say.
    selection.check(
        request.selection().includes(),
        found.collections(),
        found.seen(),
        new Server(Server.Kind.SHARDED, feed.source().server().wireVersion(), false));
    selection.checkRenames(found.collections());
    return found;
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
      var warnings = new Warnings();
      try (var _ = files.lock();
          var outline = new Outline(files.directory().resolve("outline"))) {
        Feed feed =
            outline
                .beginning()
                .map(beginning -> Feed.of(source, beginning.feed()))
                .orElseGet(() -> Feed.best(source));
        Survey.Result found = outline.beginning().isPresent() ? null : admit(feed, files, warnings);
        files.save(
            SavedJob.ofTunnelEnd(
                files.name(),
                request.source(),
                request.target(),
                identity,
                place,
                request.conduct()));
        var trail = new Trail(request.conduct().trail().placeFor(files), outline.trail(), true);
        outline.catchUp(trail);
        var dispatch = new Dispatch(trail, outline);
        if (found != null && outline.beginning().isEmpty()) {
          SourceTime from = request.from();
          Position start =
              from == null
                  ? Position.after(found.began())
                  : StartCheck.startOf(feed, from, found.began());
          dispatch.begin(
              new Beginning(
                  identity, source.server(), feed.kind(), found.at(), request.terms(), start),
              found.collections(),
              request.mode() != Mode.CHANGES);
        }
        if (!outline.beginning().orElseThrow().terms().equals(request.terms())) {
          throw new Refusal(
              "The job "
                  + files.name()
                  + " began with another selection, mask key or format, and its trail cannot change"
                  + " them. Give those again, or give a second job its own --name and target.");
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
        var terms = new Supervisor.Terms(files, request.until(), request.hasGoal(), warnings);
        Status last =
            new Supervisor(
                    new Sending(request, terms, feed, trail, outline, dispatch, outlets),
                    terms,
                    reporter,
                    this)
                .supervise();
        trail.release(outline.commit() + 1);
        return terms.outcomeOf(last);
      }
    }
  }

  private Survey.Result admit(Feed feed, JobFiles files, Warnings warnings)
      throws IOException, InterruptedException {
    var findings = new Findings();
    try {
      Survey.Result found = Patience.check(() -> survey(request, feed, findings));
      Refusal.ifAny(findings.messages(Findings.Severity.BLOCKER));
      findings.messages(Findings.Severity.WARNING).forEach(warnings);
      return found;
    } catch (Refusal refused) {
      if (!files.exists()) {
        files.delete();
      }
      throw refused;
    }
  }
}
