package dev.oxbow.job;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Survey;
import dev.oxbow.check.Findings;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Checks a job that begins, or that begins again with {@code --refresh}. */
final class StartCheck {
  private final Preflight preflight;
  private final SyncRequest request;
  private final Ends ends;
  private final Feed feed;
  private final Findings findings;
  private final List<String> notices = new ArrayList<>();

  StartCheck(Preflight preflight) {
    this.preflight = preflight;
    this.request = preflight.request;
    this.ends = preflight.ends;
    this.feed = preflight.feed;
    this.findings = preflight.findings;
  }

  Admission admit() throws IOException, InterruptedException {
    SourceTime from = request.from();
    boolean goesOn = request.mode() == Mode.CHANGES && from == null;
    Reversal reversal = goesOn ? Reversal.find(ends, feed).orElse(null) : null;
    if (goesOn && reversal == null) {
      throw new Refusal(
          "No job between these deployments has a checkpoint to go on from. Add --from with a time"
              + " before the target was filled, name an earlier job with --name, or use --mode"
              + " all.");
    }
    if (from != null && request.conduct().merge()) {
      throw new Refusal(
          "--merge has to know which source each document came from, so it cannot take over a"
              + " target with --from. Leave one of them out.");
    }
    JobRecord stored = ends.stored();
    List<CollectionRecord> earlier =
        request.refresh() && stored != null ? preflight.ledger.collections() : List.of();
    if (stored != null && !earlier.isEmpty()) {
      ResumeCheck.requireSameMerge(request, stored, findings);
    }
    Survey.Result found = preflight.survey.take();
    preflight.checkCollections(found, found.collections(), request.selection().includes());
    if (request.until() instanceof Until.Time(SourceTime until) && until.last() < found.at()) {
      findings.block(
          "request",
          "--until "
              + until
              + " lies before this job's start, and the source no longer shows its documents as"
              + " they were then. Give a later time, or --until caught-up.");
    }
    rejectEcho(reversal != null);
    Position start =
        reversal != null
            ? reversal.start()
            : from == null ? Position.after(found.began()) : startOf(feed, from, found.began());
    if (from != null) {
      notices.add("--from is " + from + ".");
    }
    var placement = new Placement(preflight);
    List<CollectionRecord> collections;
    if (from == null && reversal == null) {
      collections = placement.toRefresh(found.collections(), earlier, false);
    } else {
      Survey.Reshuffle reshuffle = preflight.survey.reshuffleBetween(start.timestamp(), found.at());
      collections =
          reversal == null
              ? placement.toAdopt(found.collections(), reshuffle)
              : placement.toReverse(found.collections(), reshuffle, reversal);
    }
    notices.addFirst(
        (reversal != null ? "Reversing" : earlier.isEmpty() ? "Starting" : "Refreshing")
            + " the job "
            + ends.name()
            + ": "
            + collections.size()
            + (collections.size() == 1 ? " collection from " : " collections from ")
            + request.source().hosts()
            + " to "
            + request.target().hosts()
            + ".");
    var job =
        new JobRecord(
            ends.name(),
            ends.sourceIdentity(),
            request.scope(false),
            feed.kind().name(),
            from == null ? null : new JobRecord.From(from.text(), from.first()),
            found.at(),
            divisionOf(found));
    return new Admission(
        job, start, collections, earlier, placement.losses, notices, reversal, true);
  }

  /**
   * Begins a job again whose history is gone, by comparing the two sides. It drops no collection
   * unasked.
   */
  Admission heal(JobRecord stored, long lostFrom) throws InterruptedException {
    List<CollectionRecord> earlier = preflight.ledger.collections();
    Survey.Result found = preflight.survey.take();
    found.obstacles().forEach(obstacle -> findings.block("collections", obstacle));
    var placement = new Placement(preflight);
    List<CollectionRecord> collections = placement.toRefresh(found.collections(), earlier, true);
    findings.warn(
        "history",
        "The source no longer has the history from "
            + Position.describe(lostFrom)
            + ". The job heals by itself: it compares both sides, and writes only what differs.");
    var job =
        new JobRecord(
            stored.name(),
            stored.source(),
            request.scope(false),
            stored.feed(),
            stored.from(),
            found.at(),
            divisionOf(found));
    return new Admission(
        job,
        Position.after(found.began()),
        collections,
        earlier,
        placement.losses,
        List.of(),
        null,
        true);
  }

  private JobRecord.@Nullable Division divisionOf(Survey.Result found) {
    return request.lanes() == 0
        ? null
        : new JobRecord.Division(
            request.lanes(),
            found.collections().stream()
                .filter(CollectionSpec::isDivisible)
                .map(CollectionSpec::sourceUuid)
                .toList());
  }

  /** Two jobs in opposite directions would each apply the other's writes again. */
  private void rejectEcho(boolean reversing) {
    for (JobRecord job : Ledger.jobsIfAllowed(ends.source())) {
      if (!(reversing && job.name().equals(ends.name()))
          && job.source().isSameAs(ends.targetIdentity())
          && new Ledger(ends.source(), job.name())
              .collections().stream()
                  .anyMatch(record -> request.selection().contains(record.spec().namespace()))) {
        findings.block(
            "request",
            "The job "
                + job.name()
                + " moves these collections the other way. End it first with `oxbow remove "
                + job.name()
                + "`, turn it around with `oxbow cutover --reverse`, or resume it with --two-way.");
      }
    }
  }

  static Position startOf(Feed feed, SourceTime from, long surveyBegan) {
    Instant now = feed.now();
    if (Position.timeOf(from.first()).isAfter(now.plusSeconds(1))) {
      throw new Refusal(
          "--from "
              + from
              + " lies in the future: the source's clock says "
              + now
              + ". A time with no zone is UTC; add your offset if you meant local time.");
    }
    Optional<Long> oldest = feed.oldest();
    if (oldest.isPresent()
        ? from.first() < oldest.get()
        : !feed.hasHistoryFrom(Math.min(from.first(), surveyBegan))) {
      throw new Refusal(
          "--from "
              + from
              + " is older than the source's oplog"
              + oldest.map(first -> ", which starts at " + Position.describe(first)).orElse("")
              + ". The changes in between are gone. Fill the target from a newer backup, or empty"
              + " it and use --mode all.");
    }

    return feed.before(from.first())
        .filter(first -> first.timestamp() <= surveyBegan)
        .orElse(Position.after(surveyBegan));
  }
}
