package dev.oxbow.job;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job at one moment, as {@code status --json} prints it. docs/status.md describes each field.
 *
 * @param format the version of this record, as it is stored
 */
public record Status(
    int format,
    String name,
    Phase phase,
    boolean running,
    @Nullable Double lagSeconds,
    boolean consistent,
    boolean readyForCutover,
    @Nullable String waitingOn,
    long copied,
    long total,
    long applied,
    long dirtyKeys,
    long drifted,
    @Nullable String checkpoint,
    @Nullable String checkpointTime,
    @Nullable String oldestOplog,
    @Nullable String oldestOplogTime,
    String updatedAt,
    List<String> warnings,
    List<Collection> collections) {
  static final int FORMAT = 1;

  /** One collection's part in it. */
  public record Collection(
      String namespace, Phase phase, long copied, long total, long applied, long dirtyKeys) {}

  static Status checking(String name, String now) {
    return new Status(
        FORMAT,
        name,
        Phase.CHECKING,
        true,
        null,
        false,
        false,
        "the job's state to be read",
        0,
        0,
        0,
        0,
        0,
        null,
        null,
        null,
        null,
        now,
        List.of(),
        List.of());
  }

  /** The same figures, at a time when nothing measures the lag. */
  Status unwatched(
      Phase newPhase, boolean stillRunning, boolean stillConsistent, @Nullable String why) {
    return new Status(
        format,
        name,
        newPhase,
        stillRunning,
        null,
        stillConsistent,
        false,
        why,
        copied,
        total,
        applied,
        dirtyKeys,
        drifted,
        checkpoint,
        checkpointTime,
        oldestOplog,
        oldestOplogTime,
        updatedAt,
        warnings,
        collections);
  }
}
