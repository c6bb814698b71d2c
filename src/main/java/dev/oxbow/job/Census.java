package dev.oxbow.job;

import dev.oxbow.apply.Tally;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.ServerError;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;

/**
 * A job's collections as its status shows them, with the changes of earlier runs and the servers'
 * own counts.
 */
final class Census {
  private static final int ROUNDS_PER_SIZE = 10;
  private static final Duration FIRST_ROUND_AFTER = Duration.ofSeconds(1);
  private static final Duration BETWEEN_ROUNDS = Duration.ofSeconds(3);

  /** So that counting takes at most a twentieth of the time. */
  private static final int REST_PER_COUNT = 19;

  private final Ends ends;
  private final Map<String, Status.Changes> earlier = new ConcurrentHashMap<>();
  private final Map<String, Status.Counts> counts = new ConcurrentHashMap<>();
  private final Set<String> copying = ConcurrentHashMap.newKeySet();

  /** Their targets have grown since they were counted, and the copy's own figure is nearer. */
  private final Set<String> outgrown = ConcurrentHashMap.newKeySet();

  /**
   * @param before as the job's last process left them
   */
  Census(Ends ends, List<Status.Collection> before) {
    this.ends = ends;
    keep(before);
    before.forEach(one ->
        Optional.ofNullable(one.counts()).ifPresent(known -> counts.put(one.namespace(), known)));
  }

  /** Of one run alone. */
  static Status.Collection summary(TargetCollection collection) {
    Phase phase;
    if (collection.stage().readsSource() && !collection.hasFinishedRanges()) {
      phase = Phase.COPYING;
    } else if (!collection.isConsistent()) {
      phase = Phase.CATCHING_UP;
    } else {
      phase = collection.isIndexed() ? Phase.FOLLOWING : Phase.INDEXING;
    }
    Tally applied = collection.applied();
    return new Status.Collection(
        collection.spec().namespace().toString(),
        phase,
        collection.copiedDocuments(),
        collection.totalDocuments(),
        applied.inserts() + applied.updates() + applied.deletes(),
        collection.dirtyKeys(),
        collection.spec().secondaryIndexes().size(),
        new Status.Changes(applied.inserts(), applied.updates(), applied.deletes()),
        null);
  }

  /** For a job whose sides both take writes. */
  static Status.Collection summary(CollectionSpec spec) {
    return new Status.Collection(
        spec.namespace().toString(),
        Phase.FOLLOWING,
        0,
        0,
        0,
        0,
        spec.secondaryIndexes().size(),
        Status.Changes.NONE,
        null);
  }

  /** Keeps the changes of a run that has ended. */
  void keep(List<Status.Collection> ended) {
    ended.forEach(one -> earlier.merge(one.namespace(), one.changes(), Status.Changes::plus));
  }

  Status.Collection completed(Status.Collection one) {
    String name = one.namespace();
    if (one.phase() == Phase.COPYING) {
      copying.add(name);
      outgrown.add(name);
    } else {
      copying.remove(name);
    }
    Status.Counts counted = counts.get(name);
    return one.with(
        earlier.getOrDefault(name, Status.Changes.NONE).plus(one.changes()),
        counted != null && outgrown.contains(name)
            ? new Status.Counts(
                counted.source(), Math.max(counted.target(), one.copied()), counted.sourceBytes())
            : counted);
  }

  /** Runs until interrupted. */
  void follow(Supplier<List<CollectionSpec>> collections) throws InterruptedException {
    Thread.sleep(FIRST_ROUND_AFTER);
    for (int round = 1; !Thread.currentThread().isInterrupted(); round++) {
      for (CollectionSpec spec : collections.get()) {
        long began = System.nanoTime();
        var _ = count(spec, round % ROUNDS_PER_SIZE == 0);
        Thread.sleep(
            Duration.ofNanos(
                Math.min(REST_PER_COUNT * (System.nanoTime() - began), BETWEEN_ROUNDS.toNanos())));
      }
      Thread.sleep(BETWEEN_ROUNDS);
    }
  }

  /** Before the last status: as many as there is time for. */
  void countFor(Duration time, List<CollectionSpec> collections) {
    long deadline = System.nanoTime() + time.toNanos();
    for (CollectionSpec spec : collections) {
      if (deadline - System.nanoTime() < 0 || !count(spec, false)) {
        return;
      }
    }
  }

  private boolean count(CollectionSpec spec, boolean exactly) {
    try {
      if (!spec.isView()) {
        String name = spec.namespace().toString();
        boolean settled = !copying.contains(name);
        var source = new Catalog(ends.source());
        Namespace stored = spec.storage(spec.sourceName());
        long documents = source.estimatedCount(stored);
        Status.Counts before = counts.get(name);
        // A size costs the server many times as much as a count, so it is scaled in between.
        long bytes =
            before == null || before.source() == 0 || exactly
                ? (documents == 0 ? 0 : source.size(stored).bytes())
                : Math.round((double) before.sourceBytes() / before.source() * documents);
        counts.put(
            name,
            new Status.Counts(
                documents,
                new Catalog(ends.target()).estimatedCount(spec.storage(spec.namespace())),
                bytes));
        if (settled) {
          outgrown.remove(name);
        }
      }
      return true;
    } catch (ServerError _) {
      // The run meets the same trouble, and reports it.
      return false;
    }
  }
}
