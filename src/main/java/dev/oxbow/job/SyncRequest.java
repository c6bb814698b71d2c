package dev.oxbow.job;

import dev.oxbow.failure.Refusal;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Selection;
import dev.oxbow.select.Shape;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import org.jspecify.annotations.Nullable;

/**
 * What the operator asked for.
 *
 * @param name null for the default, which comes from the identities of the two ends
 * @param parallelism how many ranges are copied at once, and the most lanes that a window is split
 *     into
 * @param refresh whether to begin again, by comparing the target with the source
 * @param adopt whether to take over collections that were filled another way, by comparing them
 * @param mirror where to keep a copy of the checkpoint
 * @param lanes how many tasks of Kafka Connect share the work; zero if one process does it
 */
public record SyncRequest(
    Endpoint source,
    Endpoint target,
    Selection selection,
    @Nullable String name,
    Mode mode,
    @Nullable SourceTime from,
    Until until,
    boolean strict,
    int parallelism,
    Conduct conduct,
    boolean refresh,
    boolean adopt,
    @Nullable Endpoint mirror,
    int lanes) {
  public static final int DEFAULT_PARALLELISM = 8;
  private static final int MOST_PARALLELISM = 64;

  public SyncRequest {
    if (name != null) {
      Home.requireValidName(name);
    }
    if (from != null && mode != Mode.CHANGES) {
      throw new Refusal(
          "--from is for a target that was filled another way, and a copy needs no starting time. "
              + "Add --mode changes, or leave --from out.");
    }
    if (mode == Mode.COPY && until instanceof Until.Time) {
      throw new Refusal(
          "--mode copy ends as soon as the target is consistent, not at a set time. "
              + "Leave out --until, or use --mode all.");
    }
    if (refresh && mode == Mode.CHANGES) {
      throw new Refusal(
          "--refresh reads the whole source again, and --mode changes reads none of it. Leave one"
              + " of them out.");
    }
    String exact =
        strict
            ? "--strict"
            : conduct.delay().isPositive()
                ? "--delay"
                : until instanceof Until.Time ? "--until TIME" : null;
    if (exact != null && selection.any(Shape::changesDocuments)) {
      throw new Refusal(
          exact
              + " promises the source's state at a past moment, and documents that are filtered or"
              + " lose or mask fields are read again as they are now. Leave "
              + exact
              + " out, or move those collections by a job of their own.");
    }
    if (conduct.delay().isPositive() && mode == Mode.COPY) {
      throw new Refusal(
          "--delay holds back the changes that follow a copy, and --mode copy follows none. Leave"
              + " one of them out.");
    }
    if (adopt && (mode == Mode.CHANGES || conduct.merge())) {
      throw new Refusal(
          "--adopt compares each collection with the source and deletes what the source lacks,"
              + " which --merge and --mode changes rule out. Leave one of them out.");
    }
    if (conduct.twoWay() && (exact != null || mode == Mode.COPY || conduct.merge())) {
      throw new Refusal(
          "--two-way has no one order of writes, and no end to the copy, so it takes none of"
              + " --strict, --delay, --until TIME, --merge and --mode copy. Leave that option"
              + " out.");
    }
    if (lanes > 0
        && (exact != null
            || !(until instanceof Until.Stopped)
            || mode == Mode.COPY
            || (mode == Mode.CHANGES && from == null)
            || conduct.twoWay()
            || conduct.merge()
            || mirror != null)) {
      throw new Refusal(
          "A job on Kafka Connect follows until its cutover, in lanes that keep no one order. It"
              + " takes none of --until, --mode copy, --mode changes without --from, --strict,"
              + " --delay, --two-way, --merge and --checkpoint. Leave that option out, or use"
              + " `oxbow sync`.");
    }
    requireParallelism(parallelism);
  }

  /** Copies and follows until it is stopped, with every default. */
  public static SyncRequest usual(
      Endpoint source, Endpoint target, Selection selection, @Nullable String name) {
    return new SyncRequest(
        source,
        target,
        selection,
        name,
        Mode.ALL,
        null,
        new Until.Stopped(),
        false,
        DEFAULT_PARALLELISM,
        Conduct.USUAL,
        false,
        false,
        null,
        0);
  }

  public SyncRequest with(Conduct changed, int atOnce) {
    return new SyncRequest(
        source, target, selection, name, mode, from, until, strict, atOnce, changed, refresh, adopt,
        mirror, lanes);
  }

  public SyncRequest with(Mode chosen, boolean isStrict) {
    return run(chosen, until, isStrict, refresh, adopt);
  }

  SyncRequest refreshing() {
    return run(mode, until, strict, true, adopt);
  }

  /** The same job, run in another way. */
  private SyncRequest run(
      Mode chosen, Until end, boolean isStrict, boolean refreshes, boolean adopts) {
    return new SyncRequest(
        source,
        target,
        selection,
        name,
        chosen,
        from,
        end,
        isStrict,
        parallelism,
        conduct,
        refreshes,
        adopts,
        mirror,
        lanes);
  }

  static void requireParallelism(int parallelism) {
    if (parallelism < 1 || parallelism > MOST_PARALLELISM) {
      throw new Refusal(
          "--parallel " + parallelism + " is out of range. Give 1 to " + MOST_PARALLELISM + ".");
    }
  }

  /**
   * Whether a gap in history may be closed by comparing. That gives the present, and these options
   * promise the past.
   */
  boolean mayHeal() {
    return conduct.delay().isZero() && !(until instanceof Until.Time);
  }

  /** The same request, for a job that has begun. */
  SyncRequest afterItsStart() {
    return run(mode, until, strict, false, false);
  }

  /** The same job, following until it ends in this way. */
  SyncRequest following(Until end) {
    return run(mode == Mode.COPY ? Mode.ALL : mode, end, strict, false, false);
  }

  /** The job that keeps the old source current. */
  SyncRequest reversed(String job, Selection back, boolean mayBeStrict) {
    return new SyncRequest(
        target.as(Side.SOURCE),
        source.as(Side.TARGET),
        back,
        job,
        Mode.CHANGES,
        null,
        new Until.Stopped(),
        strict && mayBeStrict,
        parallelism,
        conduct.reversed(selection),
        false,
        false,
        mirror,
        0);
  }

  JobRecord.Scope scope(boolean widened) {
    return new JobRecord.Scope(
        selection.includeTexts(),
        selection.excludeTexts(),
        selection.renameTexts(),
        selection.maskFingerprint(),
        conduct.merge(),
        widened);
  }

  /** Whether the run has work that it can finish, as opposed to following until it is stopped. */
  boolean hasGoal() {
    return mode == Mode.COPY || until.isGoal();
  }
}
