package dev.oxbow.job;

import dev.oxbow.apply.Applier;
import dev.oxbow.capture.Feed;
import dev.oxbow.failure.Halt;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;

/** Decides, between two commits, whether a run has done what it was asked. */
final class Goal {
  private final SyncRequest request;
  private final Feed feed;
  private final boolean awaitsSurvey;
  private final Applier applier;

  /** The source's newest entry, as of a moment when the indexes were built; zero before that. */
  private long mustHold;

  /**
   * @param widened whether there are collections that only a survey will find
   */
  Goal(SyncRequest request, Feed feed, boolean widened, Applier applier) {
    this.request = request;
    this.feed = feed;
    this.awaitsSurvey = widened || feed.missesDdl();
    this.applier = applier;
  }

  boolean isReached() throws InterruptedException {
    if (!request.hasGoal() && !request.conduct().twoWay()) {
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
      mustHold = feed.acknowledged();
    }
    return applier.reached().covers(mustHold)
        && (!awaitsSurvey || applier.surveyedThrough() >= mustHold);
  }
}
