package dev.oxbow.job;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.CopyLoader;
import dev.oxbow.apply.Expiry;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.capture.Capture;
import dev.oxbow.capture.Oplog;
import dev.oxbow.capture.Standing;
import dev.oxbow.copy.Copier;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * One attempt at a job: it wires the stages together from what the ledger holds. Any failure ends
 * it and the next one starts from the ledger again, so a lost connection and a {@code kill -9} are
 * recovered from by the same code.
 */
final class Run implements AutoCloseable {
  private static final long QUEUE_BYTES = 24 << 20;

  /**
   * The driver and the writers each copy a reply, so replies may take only this small a share of
   * the heap.
   */
  private static final int HEAP_PER_REPLY_BYTE = 14;

  /** What stays the same from one run to the next. */
  record Setting(
      SyncRequest request,
      Ends ends,
      Admission admission,
      Ledger ledger,
      Lease lease,
      Path scratch,
      WindowSize windowSize) {}

  private final Setting setting;
  private final SyncRequest request;
  private final Ledger ledger;
  private final Crew crew = new Crew();
  private final List<Session> sessions = new CopyOnWriteArrayList<>();
  private volatile @Nullable Capture capture;
  private volatile @Nullable Applier underWay;
  private volatile boolean ending;
  private volatile boolean goalReached;
  private volatile boolean over;

  /**
   * @param afterSetback whether the deployments may have changed since they were last checked
   */
  Run(Setting setting, boolean afterSetback) {
    this.setting = setting;
    this.request = setting.request;
    this.ledger = setting.ledger;
    crew.start(() -> {
      if (afterSetback) {
        setting.ends.requireUnchanged();
      }
      work(openLedger());
      over = true;
    });
  }

  private List<Entries> openLedger() throws InterruptedException {
    for (int i = 0; i <= request.parallelism(); i++) {
      sessions.add(ledger.target().openSession());
    }
    Optional<Checkpoint> seen = ledger.checkpoint();
    if (seen.isEmpty()) {
      ledger.createTables();
    }
    long epoch = setting.lease.beginEpoch(sessions, request.parallelism());
    List<Entries> entries =
        sessions.stream().map(session -> new Entries(ledger, session, epoch)).toList();
    Admission admission = setting.admission;
    Optional<Checkpoint> saved = ledger.checkpoint();
    if (saved.isEmpty() || !admission.job().equals(setting.ends.stored())) {
      Entries first = entries.getFirst();
      first
          .session()
          .transact(() -> {
            first.mark(saved.orElse(Checkpoint.at(admission.start())));
            first.save(admission.job());
            first.save(saved.isEmpty() ? admission.collections() : List.of());
          });
    }
    return entries;
  }

  private void work(List<Entries> entries) throws InterruptedException {
    var budget = new ReplyBudget(Runtime.getRuntime().maxMemory() / HEAP_PER_REPLY_BYTE);
    var queue = new StepQueue(QUEUE_BYTES);
    var applier =
        new Applier(
            ledger,
            entries,
            new Applier.Settings(request.strict(), setting.scratch, budget, setting.windowSize));
    var reader = new Capture(setting.ends.source(), captureSettings(applier.checkpoint()), queue);
    capture = reader;
    applier.recover(reader::restore);

    var copier = new Copier(setting.ends.source(), reader, budget);
    Consumer<TargetCollection> copy =
        collection -> copier.add(new CopyLoader(ledger, setting.lease, collection));
    for (TargetCollection collection : applier.collections()) {
      switch (collection.stage()) {
        case COPYING -> {
          reader.track(
              collection.spec(), collection.hasBegunCopy() ? Standing.COPYING : Standing.WAITING);
          copy.accept(collection);
        }
        case ADOPTING -> {
          reader.track(collection.spec(), Standing.COPYING);
          reader.adopt(collection.spec().id());
        }
        case COPIED -> reader.track(collection.spec(), Standing.COPIED);
      }
    }
    crew.start(reader::run);
    copier.start(crew, request.parallelism());
    applier.indexer().start(crew);
    underWay = applier;

    var goal = new Goal(request, new Oplog(setting.ends.source()), applier);
    applier.run(
        queue,
        new Applier.Feedback(copy, reader::drifted),
        () -> {
          goalReached = goal.isReached();
          return goalReached || ending;
        });
    if (goalReached && request.mode() == Mode.COPY) {
      ledger.collections().forEach(record -> Expiry.release(ledger.target(), record));
    }
  }

  private Capture.Settings captureSettings(Checkpoint checkpoint) {
    return new Capture.Settings(
        request.selection(),
        checkpoint.position(),
        setting.admission.job().surveyedAt(),
        request.until() instanceof Until.Time(SourceTime until) ? until.last() : Long.MAX_VALUE,
        setting.scratch.resolve("dirty-keys"));
  }

  /** Present once every stage has started. */
  Optional<Applier> applier() {
    return Optional.ofNullable(underWay);
  }

  /** Asks it to end after the commit in progress. */
  void end() {
    ending = true;
  }

  /** Says whether it is over. Throws what any of its threads has failed with. */
  boolean await(Duration patience) throws InterruptedException {
    var _ = crew.await(patience);
    return over;
  }

  boolean hasReachedGoal() {
    return over && goalReached;
  }

  @Override
  public void close() {
    crew.close();
    if (capture != null) {
      capture.close();
    }
    sessions.forEach(Session::close);
  }
}
