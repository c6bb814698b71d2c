package dev.oxbow.job;

import dev.oxbow.accounts.Accounts;
import dev.oxbow.apply.Applier;
import dev.oxbow.apply.CopyLoader;
import dev.oxbow.apply.Expiry;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.apply.Undo;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.capture.Capture;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Standing;
import dev.oxbow.capture.Throttle;
import dev.oxbow.copy.Copier;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Session;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Consumer;
import java.util.stream.Collectors;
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

  /**
   * What stays the same from one run to the next.
   *
   * @param begun whether the admission is on record
   */
  record Setting(
      SyncRequest request,
      Ends ends,
      Admission admission,
      Ledger ledger,
      Lease lease,
      Path scratch,
      WindowSize windowSize,
      Throttle throttle,
      Warnings warnings,
      AtomicBoolean begun) {
    Feed feed() {
      return Feed.of(ends.source(), Feed.Kind.valueOf(admission.job().feed()));
    }
  }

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
    if (ledger.checkpoint().isEmpty()) {
      ledger.createTables();
    }
    long epoch = setting.lease.beginEpoch(sessions, request.parallelism());
    List<Entries> entries =
        sessions.stream().map(session -> new Entries(ledger, session, epoch)).toList();
    ledger.redo();
    if (!setting.begun.get()) {
      begin(entries.getFirst(), setting.admission);
      setting.begun.set(true);
    }
    return entries;
  }

  private void begin(Entries entries, Admission admission) throws InterruptedException {
    Checkpoint saved = request.refresh() ? null : ledger.checkpoint().orElse(null);
    if (saved != null && admission.job().equals(setting.ends.stored())) {
      return;
    }
    var undo = new Undo(ledger);
    Map<UUID, CollectionSpec> continued =
        admission.collections().stream()
            .map(CollectionRecord::spec)
            .collect(Collectors.toMap(CollectionSpec::id, spec -> spec));
    for (CollectionRecord old : admission.earlier()) {
      CollectionSpec wanted = continued.get(old.spec().id());
      if (wanted == null) {
        undo.undo(old);
      } else if (!wanted.isView()) {
        undo.dropIndexesNotIn(old, wanted);
      }
    }
    entries.transact(() -> {
      entries.mark(saved != null ? saved : Checkpoint.at(admission.start()));
      entries.save(admission.job());
      if (saved == null) {
        entries.forgetAll();
        entries.save(admission.collections());
      }
    });
  }

  private void work(List<Entries> entries) throws InterruptedException {
    Feed feed = setting.feed();
    Conduct conduct = request.conduct();
    var budget = new ReplyBudget(Runtime.getRuntime().maxMemory() / HEAP_PER_REPLY_BYTE);
    var queue = new StepQueue(QUEUE_BYTES);
    var applier =
        new Applier(
            ledger,
            setting.lease,
            entries,
            new Applier.Settings(
                request.strict(), conduct.merge(), setting.scratch, budget, setting.windowSize));
    var reader = new Capture(feed, captureSettings(applier), setting.throttle, queue);
    capture = reader;
    applier.recover(reader::restore);
    var feedback = new Applier.Feedback(reader::drifted, setting.warnings);
    var copier = new Copier(feed, request.selection(), setting.throttle, reader, budget);
    Consumer<TargetCollection> copy =
        collection -> copier.add(new CopyLoader(ledger, setting.lease, collection, feedback));
    for (TargetCollection collection : applier.collections()) {
      switch (collection.stage()) {
        case COPYING, REFRESHING -> {
          reader.track(
              collection.spec(), collection.hasBegunCopy() ? Standing.COPYING : Standing.WAITING);
          copy.accept(collection);
        }
        case ADOPTING -> {
          reader.track(collection.spec(), Standing.COPYING);
          reader.adopt(collection.spec().id());
        }
        case COPIED, KEPT -> reader.track(collection.spec(), Standing.COPIED);
      }
    }
    crew.start(reader::run);
    copier.start(crew, request.parallelism());
    applier.indexer().start(crew);
    Accounts.Choice choice = conduct.accountsFor(request.selection());
    var accounts =
        new Accounts(feed.source(), ledger, choice, request.selection(), setting.warnings);
    if (choice != Accounts.Choice.NONE) {
      crew.start(accounts::follow);
    }
    underWay = applier;
    var goal = new Goal(request, feed, setting.admission.job().scope().widened(), applier);
    applier.run(
        queue,
        feedback,
        copy,
        () -> {
          goalReached = goal.isReached();
          return goalReached || ending;
        });
    if (goalReached && choice != Accounts.Choice.NONE) {
      accounts.compare();
    }
    if (goalReached && request.mode() == Mode.COPY) {
      ledger.collections().forEach(record -> Expiry.release(ledger.target(), record));
    }
  }

  private Capture.Settings captureSettings(Applier applier) {
    JobRecord job = setting.admission.job();
    return new Capture.Settings(
        request.selection(),
        request.conduct().ddl(),
        applier.checkpoint().position(),
        job.surveyedAt(),
        job.scope().widened(),
        job.scope().merge(),
        request.until() instanceof Until.Time(SourceTime until) ? until.last() : Long.MAX_VALUE,
        // A copy is of the present, and can only become consistent at the present.
        () -> applier.checkpoint().wasConsistent() ? request.conduct().delay() : Duration.ZERO,
        setting.scratch.resolve("dirty-keys"),
        setting.warnings);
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
