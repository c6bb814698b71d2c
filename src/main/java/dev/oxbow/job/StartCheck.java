package dev.oxbow.job;

import dev.oxbow.apply.Vacancy;
import dev.oxbow.bson.Doc;
import dev.oxbow.capture.Oplog;
import dev.oxbow.capture.Survey;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.CollectionRecord.Origin;
import dev.oxbow.ledger.CollectionRecord.Stage;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.select.NamespacePattern;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;

/**
 * Checks a new job against both deployments, writes nothing, and reports all its findings at once.
 */
final class StartCheck {
  private static final int MOST_NAMES_SUGGESTED = 8;

  private final SyncRequest request;
  private final Ends ends;
  private final Oplog oplog;
  private final Survey survey;
  private final Catalog target;
  private final Vacancy vacancy;
  private final List<String> findings = new ArrayList<>();
  private final List<String> notices = new ArrayList<>();
  private final Set<String> listedDatabases = new HashSet<>();
  private final Map<Namespace, Catalog.Entry> onTarget = new HashMap<>();

  StartCheck(SyncRequest request, Ends ends) {
    this.request = request;
    this.ends = ends;
    oplog = new Oplog(ends.source());
    survey = new Survey(ends.source(), request.selection());
    target = new Catalog(ends.target());
    vacancy = new Vacancy(new Ledger(ends.target(), ends.name()));
  }

  Admission admit() {
    SourceTime from = request.from();
    if (request.mode() == Mode.CHANGES && from == null) {
      throw new Refusal(
          "No job between these deployments has a checkpoint to go on from. Add --from with a time"
              + " before the target was filled, name an earlier job with --name, or use --mode"
              + " all.");
    }
    Survey.Result found = survey.take();
    findings.addAll(found.obstacles());
    request.selection().includes().forEach(pattern -> requireMatch(pattern, found.seen()));
    if (request.until() instanceof Until.Time(SourceTime until) && until.last() < found.at()) {
      findings.add(
          "--until "
              + until
              + " lies before this job's start, and the source no longer shows its "
              + "documents as they were then. Give a later time, or --until caught-up.");
    }
    rejectEcho();

    Position start = from == null ? Position.after(found.began()) : startOf(from, found.began());
    List<CollectionRecord> collections =
        from == null
            ? found.collections().stream().map(this::toCopy).toList()
            : toAdopt(found, survey.reshuffleBetween(start.timestamp(), found.at()));
    Refusal.ifAny(findings);

    notices.addFirst(
        "Starting the job "
            + ends.name()
            + ": "
            + collections.size()
            + (collections.size() == 1 ? " collection from " : " collections from ")
            + request.source().hosts()
            + " to "
            + request.target().hosts()
            + ".");
    if (hasAccounts()) {
      notices.add("Users and roles are not carried yet. Create them on the target yourself.");
    }
    var job =
        new JobRecord(
            ends.name(),
            ends.sourceIdentity(),
            request.selection().includeTexts(),
            request.selection().excludeTexts(),
            from == null ? null : new JobRecord.From(from.text(), from.first()),
            found.at());
    return new Admission(job, start, collections, notices);
  }

  /** A typo would otherwise end in a job that reports success and has moved nothing. */
  private void requireMatch(NamespacePattern pattern, List<Namespace> seen) {
    if (seen.stream().noneMatch(pattern::matches)) {
      List<String> near =
          seen.stream()
              .filter(name -> pattern.matchesDatabase(name.database()))
              .map(Namespace::toString)
              .toList();
      List<String> names = near.isEmpty() ? new Catalog(ends.source()).databases() : near;
      findings.add(
          "--include '"
              + pattern
              + "' matches nothing that can be moved. Letter case counts. The source has: "
              + String.join(", ", pattern.nearest(names, MOST_NAMES_SUGGESTED))
              + ".");
    }
  }

  /** Two jobs in opposite directions would each apply the other's writes again. */
  private void rejectEcho() {
    try {
      for (JobRecord job : Ledger.jobs(ends.source())) {
        if (job.source().isSameAs(ends.targetIdentity())
            && new Ledger(ends.source(), job.name())
                .collections().stream()
                    .anyMatch(record -> request.selection().contains(record.spec().namespace()))) {
          findings.add(
              "The job "
                  + job.name()
                  + " moves these collections the other way, and two-way sync "
                  + "is not supported yet. End it first with `oxbow remove "
                  + job.name()
                  + "`.");
        }
      }
    } catch (ServerError failed) {
      ignoreUnauthorized(failed);
    }
  }

  private boolean hasAccounts() {
    try {
      Doc users = ends.source().run("admin", Doc.json("{usersInfo: {forAllDBs: true}}"));
      return !users.docs("users").isEmpty();
    } catch (ServerError failed) {
      ignoreUnauthorized(failed);
      return true;
    }
  }

  private static void ignoreUnauthorized(ServerError failed) {
    if (failed.code() != ServerError.UNAUTHORIZED) {
      throw failed;
    }
  }

  private Position startOf(SourceTime from, long surveyBegan) {
    long oldest = oplog.oldest();
    Instant now = Instant.ofEpochMilli(ends.source().hello().get("localTime").asLong());
    if (from.first() < oldest) {
      throw new Refusal(
          "--from "
              + from
              + " is older than the source's oplog, which starts at "
              + Position.describe(oldest)
              + ". The changes in between are gone. "
              + "Fill the target from a newer backup, or empty it and use --mode all.");
    }
    if (Position.timeOf(from.first()).isAfter(now.plusSeconds(1))) {
      throw new Refusal(
          "--from "
              + from
              + " lies in the future: the source's clock says "
              + now
              + ". A time with no zone is UTC; add your offset if you meant local time.");
    }
    notices.add("--from is " + from + ".");
    return oplog
        .firstFrom(from.first())
        .filter(first -> first <= surveyBegan)
        .map(Position::before)
        .orElse(Position.after(surveyBegan));
  }

  private CollectionRecord toCopy(CollectionSpec spec) {
    Optional<Catalog.Entry> existing = existing(spec.namespace());
    existing.flatMap(entry -> vacancy.obstacleToCopy(spec, entry)).ifPresent(findings::add);
    return new CollectionRecord(
        spec,
        existing.map(Catalog.Entry::uuid).orElse(null),
        existing.isPresent() ? Origin.FOUND_EMPTY : Origin.CREATED,
        Stage.COPYING);
  }

  /**
   * Nothing tells whether the target was filled before or after a drop or a rename, so those are
   * not replayed.
   */
  private List<CollectionRecord> toAdopt(Survey.Result found, Survey.Reshuffle reshuffle) {
    List<Namespace> inDoubt =
        reshuffle.names().stream()
            .filter(name -> existing(name).isPresent() && !target.isEmpty(name))
            .toList();
    inDoubt.forEach(name ->
        findings.add(
            "The source has dropped or renamed "
                + name
                + " since --from, so the "
                + "target's "
                + name
                + " may be another collection than the source's. "
                + "Drop it on the target; Oxbow then copies whatever now has that name."));
    var records = new ArrayList<CollectionRecord>();
    for (CollectionSpec spec : found.collections()) {
      Catalog.Entry entry = existing(spec.namespace()).orElse(null);
      if (inDoubt.contains(spec.namespace())) {
        continue;
      }
      if (reshuffle.names().contains(spec.namespace())) {
        records.add(toCopy(spec));
      } else if (entry != null) {
        vacancy.obstacleToAdoption(spec, entry).ifPresent(findings::add);
        records.add(new CollectionRecord(spec, entry.uuid(), Origin.ADOPTED, Stage.ADOPTING));
      } else {
        if (!reshuffle.created().contains(spec.sourceUuid())) {
          notices.add(
              "The target has no "
                  + spec.namespace()
                  + ", so it gets only the documents that have changed since --from.");
        }
        records.add(new CollectionRecord(spec, null, Origin.CREATED, Stage.ADOPTING));
      }
    }
    return records;
  }

  private Optional<Catalog.Entry> existing(Namespace name) {
    if (listedDatabases.add(name.database())) {
      target.collections(name.database()).forEach(entry -> onTarget.put(entry.namespace(), entry));
    }
    return Optional.ofNullable(onTarget.get(name));
  }
}
