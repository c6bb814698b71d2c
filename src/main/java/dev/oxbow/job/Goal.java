package dev.oxbow.job;

import dev.oxbow.apply.Applier;
import dev.oxbow.capture.Oplog;
import dev.oxbow.failure.Halt;

/** Decides, between two commits, whether a run has done what it was asked. */
final class Goal {
  private final SyncRequest request;
  private final Oplog oplog;
  private final Applier applier;

  /** The source's newest entry, as of a moment when the indexes were built; zero before that. */
  private long mustHold;

  Goal(SyncRequest request, Oplog oplog, Applier applier) {
    this.request = request;
    this.oplog = oplog;
    this.applier = applier;
  }

  boolean isReached() {
    if (!request.hasGoal()) {
      return false;
    }
    if (request.until() instanceof Until.Time(SourceTime until)) {
      if (applier.isEnded() && !applier.isConsistent()) {
        throw new Halt(
            "--until "
                + until
                + " came before the target was consistent, and the source no longer shows its"
                + " documents as they were then. Run again with a later time, or --until"
                + " caught-up.");
      }
      return applier.isEnded() && applier.isIndexed();
    }
    if (!applier.isIndexed()) {
      mustHold = 0;
      return false;
    }
    if (!applier.isConsistent()) {
      return false;
    }
    if (mustHold == 0) {
      mustHold = oplog.newest();
    }
    return applier.reached().covers(mustHold);
  }
}
