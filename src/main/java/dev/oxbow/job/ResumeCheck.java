package dev.oxbow.job;

import dev.oxbow.capture.Oplog;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.select.Selection;
import java.util.ArrayList;
import java.util.List;

/**
 * Checks that a request continues the job that the target has, and that the source can still serve
 * it.
 */
final class ResumeCheck {
  private ResumeCheck() {}

  static Admission admit(SyncRequest request, Ends ends, JobRecord job, Checkpoint checkpoint) {
    var findings = new ArrayList<String>();
    String startOver = "start over after `oxbow reset " + job.name() + "`";
    Selection earlier = Selection.of(job.includes(), job.excludes());
    Selection selection = request.selection();
    if (!selection.narrows(earlier)) {
      findings.add(
          "The job "
              + job.name()
              + " was started with "
              + earlier
              + ". Give the same again, "
              + "give a second job its own --name, or "
              + startOver
              + ".");
    } else if (!earlier.narrows(selection)) {
      List<Namespace> abandoned =
          new Ledger(ends.target(), job.name())
              .collections().stream()
                  .map(record -> record.spec().namespace())
                  .filter(name -> !selection.contains(name))
                  .toList();
      abandoned.forEach(name ->
          findings.add(
              "The job "
                  + job.name()
                  + " already carries "
                  + name
                  + ", which a new --exclude leaves out. Take that --exclude away, or "
                  + startOver
                  + "."));
    }

    SourceTime from = request.from();
    JobRecord.From began = job.from();
    if (from != null
        && (began == null
            || !(began.text().equals(from.text()) || began.timestamp() == from.first()))) {
      findings.add(
          "The job "
              + job.name()
              + " has its own checkpoint, at "
              + Position.describe(checkpoint.position().timestamp())
              + ", and another --from would skip or repeat changes. Leave --from out to go on from"
              + " there.");
    }
    long furthest = Math.max(checkpoint.furthest().timestamp(), job.surveyedAt());
    if (request.until() instanceof Until.Time(SourceTime until) && until.last() < furthest) {
      findings.add(
          "The target has already come to "
              + Position.describe(furthest)
              + ", past --until "
              + until
              + ". Give a later time, or --until caught-up.");
    }
    Refusal.ifAny(findings);
    new Oplog(ends.source()).requireHistoryFrom(checkpoint.position().timestamp());

    String notice =
        "Resuming the job "
            + job.name()
            + " from "
            + Position.describe(checkpoint.position().timestamp())
            + ".";
    return new Admission(
        job.excluding(selection.excludeTexts()), checkpoint.position(), List.of(), List.of(notice));
  }
}
