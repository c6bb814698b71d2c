package dev.oxbow.job;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Survey;
import dev.oxbow.check.Findings;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Topology;
import dev.oxbow.relay.Dispatch;
import dev.oxbow.search.Book;
import dev.oxbow.search.Engine;
import dev.oxbow.search.EngineAddress;
import dev.oxbow.search.Indexes;
import dev.oxbow.search.Naming;
import dev.oxbow.time.SourceTime;
import java.io.IOException;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** A job that feeds a search engine. Its state is all on this machine. */
public final class Search extends Job {
  private final SendRequest request;
  private final Home home;
  private final Reporter reporter;
  private final Consent consent;
  private final @Nullable Errand errand;
  private boolean firstRun = true;
  private boolean outrun;

  /** Something to do before it ends, for a command on a job that was not running. */
  interface Errand {
    void run(Desk desk) throws InterruptedException;
  }

  public Search(SendRequest request, Home home, Reporter reporter, Consent consent) {
    this(request, home, reporter, consent, null);
  }

  Search(
      SendRequest request, Home home, Reporter reporter, Consent consent, @Nullable Errand errand) {
    this.consent = consent;
    this.request = request;
    this.home = home;
    this.reporter = reporter;
    this.errand = errand;
  }

  /** The checks that it begins with. */
  public static Preflight.Report report(SendRequest request, Home home)
      throws IOException, InterruptedException {
    var findings = new Findings();
    try (Engine engine = Engine.connect(new EngineAddress(request.target()), _ -> {});
        Deployment source = Patience.connect(request.source())) {
      JobFiles files =
          filesOf(request, home, Patience.check(() -> Topology.identify(source)), engine);
      findings.ok("versions", "The target is " + engine.product() + ".");
      var _ =
          Patience.check(
              () -> survey(request, Feed.best(source), engine, _ -> files.exists(), findings));
    } catch (Refusal refusal) {
      findings.block("request", String.valueOf(refusal.getMessage()));
    }
    return new Preflight.Report(
        findings.messages(Findings.Severity.BLOCKER).isEmpty(), findings.all());
  }

  private static JobFiles filesOf(SendRequest request, Home home, Identity source, Engine engine)
      throws IOException {
    JobFiles files =
        home.job(
            request.name() != null ? request.name() : Ends.defaultName(source, engine.identity()));
    for (JobFiles other : files.exists() || request.name() != null ? List.of(files) : home.jobs()) {
      SavedJob saved = other.savedIfAny().orElse(null);
      if (saved == null) {
        continue;
      }
      boolean sameSource = source.isSameAs(saved.sourceIdentity());
      boolean sameTarget = engine.identity().isSameAs(saved.targetIdentity());
      if (sameTarget && source.replaces(saved.sourceIdentity())) {
        throw new Refusal(Ends.sourceReplaced(saved.name()));
      } else if (sameSource && engine.identity().replaces(saved.targetIdentity())) {
        throw new Refusal(Ends.targetReplaced(saved.name()));
      } else if (other.equals(files) && !(sameSource && sameTarget)) {
        throw Ends.nameTaken(files.name());
      }
    }
    return files;
  }

  private static Survey.Result survey(
      SendRequest request, Feed feed, Engine engine, Predicate<String> isOurs, Findings findings)
      throws InterruptedException {
    Survey.Result found = Tap.survey(request, feed, findings);
    Indexes.obstacles(engine, found.collections(), isOurs, request.adopts())
        .forEach(obstacle -> findings.block("indexes", obstacle));
    for (CollectionSpec spec : found.collections()) {
      if (spec.isView()) {
        findings.warn(
            "indexes",
            "The view " + spec.sourceName() + " has no documents of its own, and gets no index.");
      } else if (Naming.isIndexed(spec)) {
        findings.ok(
            "indexes",
            spec.sourceName() + " goes to " + engine.address().naming().of(spec.namespace()) + ".");
      }
    }
    return found;
  }

  @Override
  public Outcome run() throws IOException, InterruptedException {
    var warnings = new Warnings();
    try (Engine engine = Engine.connect(new EngineAddress(request.target()), warnings);
        Deployment source = Patience.connect(request.source())) {
      Identity identity = Patience.check(() -> Topology.identify(source));
      JobFiles files = filesOf(request, home, identity, engine);
      var terms = new Supervisor.Terms(files, request.until(), request.hasGoal(), warnings);
      try (var _ = files.lock();
          var book = new Book(files.directory())) {
        for (; ; firstRun = false) {
          try (Tap tap = open(source, identity, engine, book, terms)) {
            return run(tap, engine, book, terms);
          } catch (Halt halt) {
            // The next start finds the gap too, and heals it.
            if (!outrun) {
              throw halt;
            }
            outrun = false;
          }
        }
      }
    }
  }

  /** A trail that cannot go on is given up for a new one, and a comparison. */
  private Tap open(
      Deployment source, Identity identity, Engine engine, Book book, Supervisor.Terms terms)
      throws IOException, InterruptedException {
    JobFiles files = terms.files();
    boolean asked = firstRun && request.compare() != SendRequest.Compare.NO;
    boolean again = !book.entries().isEmpty();
    boolean discards = !Tap.exists(files);
    if (!discards) {
      try (var old = new Tap(request, source, identity, terms)) {
        if (old.hasOtherTerms() && !asked) {
          throw new Refusal(
              "The job "
                  + files.name()
                  + " began with another selection, mask key or index=. Give those again, or add"
                  + " --refresh to change to these.");
        }
        boolean lost =
            !old.isNew()
                && Patience.check(() -> old.feed.hasOutrun(old.outline.position().timestamp()));
        if (lost) {
          terms
              .warnings()
              .accept(
                  "The source no longer has the history from "
                      + Position.describe(old.outline.position().timestamp())
                      + ". The job heals by itself: it compares both sides, and writes only what"
                      + " differs.");
        }
        discards =
            lost || old.isNew() || (asked && (request.from() == null || old.hasOtherTerms()));
      }
    }
    if (!discards) {
      files.save(SavedJob.of(files.name(), request, identity, engine.identity()));
      announce("Resuming", files, engine);
      return new Tap(request, source, identity, terms);
    }
    var findings = new Findings();
    Feed feed = Feed.best(source);
    if (request.mode() == Mode.CHANGES && request.from() == null && !again) {
      findings.block(
          "request",
          "The job has no checkpoint to go on from. Add --from with a time before the engine was"
              + " filled, or use --mode all.");
    }
    Survey.Result found =
        Tap.admit(
            files,
            terms.warnings(),
            findings,
            () -> survey(request, feed, engine, index -> book.entry(index).isPresent(), findings));
    SourceTime from = again ? null : request.from();
    Position start =
        from == null
            ? Position.after(found.began())
            : Tap.admit(
                files,
                terms.warnings(),
                findings,
                () -> StartCheck.startOf(feed, from, found.began()));
    files.save(SavedJob.of(files.name(), request, identity, engine.identity()));
    boolean compares = again || request.compare() == SendRequest.Compare.ANY_INDEXES;
    if (compares) {
      book.oweComparison();
    }
    Tap.discard(files, request.conduct().trail());
    var tap = new Tap(request, source, identity, terms);
    tap.begin(found, start, compares || from != null ? Dispatch.Start.ADOPT : Dispatch.Start.COPY);
    announce(again ? "Refreshing" : "Starting", files, engine);
    return tap;
  }

  private void announce(String doing, JobFiles files, Engine engine) {
    reporter.notice(
        doing
            + " the job "
            + files.name()
            + ", from "
            + request.source().hosts()
            + " to "
            + engine.address()
            + ".");
  }

  private Outcome run(Tap tap, Engine engine, Book book, Supervisor.Terms terms)
      throws IOException, InterruptedException {
    admit(terms.files());
    terms.files().wish(JobFiles.Wish.RUN);
    var duty = new Searching(request, terms, tap, engine, book, consent, errand);
    try {
      Status last = new Supervisor(duty, terms, reporter, this).supervise();
      tap.release();
      return terms.outcomeOf(last);
    } catch (Halt halt) {
      outrun = halt.equals(tap.halt) && tap.feed.hasOutrun(tap.outline.position().timestamp());
      throw halt;
    }
  }
}
