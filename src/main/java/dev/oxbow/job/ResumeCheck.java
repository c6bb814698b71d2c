package dev.oxbow.job;

import dev.oxbow.capture.Survey;
import dev.oxbow.check.Findings;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.select.Selection;
import dev.oxbow.select.Shape;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.util.List;

/** Checks that a request continues the job that the target has. */
final class ResumeCheck {
  private static final String TOPIC = "resume";

  private final Preflight preflight;
  private final SyncRequest request;
  private final Findings findings;
  private final JobRecord job;
  private final Selection earlier;

  ResumeCheck(Preflight preflight, JobRecord job) {
    this.preflight = preflight;
    this.request = preflight.request;
    this.findings = preflight.findings;
    this.job = job;
    this.earlier =
        Selection.of(job.scope().includes(), job.scope().excludes(), job.scope().renames());
  }

  Admission admit(Checkpoint checkpoint) throws IOException, InterruptedException {
    requireSameMerge(request, job, findings);
    if (request.lanes() != job.lanes()) {
      findings.block(
          TOPIC,
          "The job "
              + job.name()
              + (job.lanes() == 0
                  ? " runs in one process. Go on with `oxbow sync`"
                  : " runs on Kafka Connect. Go on with `oxbow resume`, or `oxbow submit --lanes "
                      + job.lanes()
                      + "`")
              + ", or stop it and add --refresh to begin it again this way.");
    }
    checkTimes(checkpoint);
    boolean widened = !request.scope(job.scope().widened()).equals(job.scope()) && checkSelection();
    String at = Position.describe(checkpoint.position().timestamp());
    return new Admission(
        job.within(request.scope(widened || job.scope().widened())),
        checkpoint.position(),
        List.of(),
        List.of(),
        List.of(),
        List.of("Resuming the job " + job.name() + " from " + at + "."),
        null,
        false);
  }

  static void requireSameMerge(SyncRequest request, JobRecord job, Findings findings) {
    if (request.conduct().merge() != job.scope().merge()) {
      findings.block(
          TOPIC,
          "The job "
              + job.name()
              + " was started "
              + (job.scope().merge() ? "with" : "without")
              + " --merge. Do the same again, or start over after `oxbow reset "
              + job.name()
              + "`.");
    }
  }

  /** Says whether the selection may have grown. */
  private boolean checkSelection() throws IOException, InterruptedException {
    Selection selection = request.selection();
    List<CollectionSpec> carried =
        preflight.ledger.collections().stream()
            .filter(record -> record.stage() != CollectionRecord.Stage.KEPT)
            .map(CollectionRecord::spec)
            .toList();
    for (CollectionSpec spec : carried) {
      Namespace name = spec.sourceName();
      Shape shape = earlier.shapeOf(name);
      if (!selection.contains(name)) {
        refuse("already carries " + name + ", which is now left out");
      } else if (!selection.targetOf(name).equals(spec.namespace())) {
        refuse(
            "writes "
                + name
                + " to "
                + spec.namespace()
                + ", and this command to "
                + selection.targetOf(name));
      } else if (!selection.shapeOf(name).equals(shape) || selection.isAmbiguous(name)) {
        refuse(
            "has copied "
                + name
                + " with another filter, other fields, other masks or another shardKey");
      } else if (!shape.masks().isEmpty()
          && !selection.maskFingerprint().equals(job.scope().maskFingerprint())) {
        refuse("has masked " + name + " with another key");
      }
    }
    if (!selection.mayWiden(earlier)) {
      return false;
    }
    if (request.until() instanceof Until.Time) {
      findings.block(
          TOPIC,
          "What a wider selection adds is copied as it is now, and not as it was at --until. Widen"
              + " it with --until caught-up first.");
    }
    Survey.Result found = preflight.survey.take();
    List<CollectionSpec> added =
        found.collections().stream().filter(spec -> !earlier.contains(spec.sourceName())).toList();
    preflight.checkCollections(
        found,
        added,
        selection.includes().stream()
            .filter(include -> !earlier.includes().contains(include))
            .toList());
    added.forEach(new Placement(preflight)::toCopy);
    return true;
  }

  private void refuse(String what) {
    findings.block(
        TOPIC,
        "The job "
            + job.name()
            + " "
            + what
            + ". It was started with "
            + earlier
            + ". Give that again, add --refresh to bring the target to the new selection, give a"
            + " second job its own --name, or start over after `oxbow reset "
            + job.name()
            + "`.");
  }

  private void checkTimes(Checkpoint checkpoint) {
    SourceTime from = request.from();
    JobRecord.From began = job.from();
    if (from != null
        && (began == null
            || !(began.text().equals(from.text()) || began.timestamp() == from.first()))) {
      findings.block(
          TOPIC,
          "The job "
              + job.name()
              + " has its own checkpoint, at "
              + Position.describe(checkpoint.position().timestamp())
              + ", and another --from would skip or repeat changes. Leave --from out to go on from"
              + " there.");
    }
    long furthest = Math.max(checkpoint.furthest().timestamp(), job.surveyedAt());
    if (request.until() instanceof Until.Time(SourceTime until) && until.last() < furthest) {
      findings.block(
          TOPIC,
          "The target has already come to "
              + Position.describe(furthest)
              + ", past --until "
              + until
              + ". Give a later time, or --until caught-up.");
    }
  }
}
