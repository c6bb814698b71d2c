package dev.oxbow.apply;

import dev.oxbow.failure.Halt;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.Step;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Takes steps off the queue, cuts them into windows, and keeps track of what the target has
 * committed.
 */
public final class Applier {
  private static final Duration IDLE_LOOK = Duration.ofMillis(20);
  private static final int BACKLOG_CHANGES = 1000;
  private static final Duration BACKLOG_GAP = Duration.ofMillis(50);
  private static final Duration BACKLOG_GATHERING = Duration.ofMillis(400);
  static final Duration IDLE_SAVE = Duration.ofSeconds(1);

  /**
   * How to apply.
   *
   * @param strict never to show the target's readers a state that the source did not have
   * @param merge whether others write to the same collections
   * @param scratch a directory for documents that are set aside
   */
  public record Settings(
      boolean strict, boolean merge, Path scratch, ReplyBudget budget, WindowSize size) {}

  /**
   * What the side that writes tells the others.
   *
   * @param drifted keys are dirty by the target's own finding
   */
  public record Feedback(Consumer<Marker.Dirty> drifted, Consumer<String> warnings) {}

  /** Says when to stop applying. */
  public interface End {
    boolean hasCome() throws InterruptedException;
  }

  private final Ledger ledger;
  private final Settings settings;
  private final TargetCatalog collections;
  private final Checkpointer checkpointer;
  private final DdlWriter ddl;
  private final WindowWriter windows;
  private final Indexer indexer;
  private final AtomicLong driftedKeys = new AtomicLong();

  /** Those that an interrupted window had committed. */
  private final Set<Integer> slicesDone;

  /** Whether something is half written that the checkpoint does not show. */
  private volatile boolean midway;

  private volatile long surveyed;
  private volatile boolean ended;
  private volatile @Nullable Lead lead;

  /**
   * @param entries the checkpoint's first, then one for each lane
   */
  public Applier(Ledger ledger, Lease lease, List<Entries> entries, Settings settings) {
    Deployment target = ledger.target();
    this.ledger = ledger;
    this.settings = settings;
    Checkpoint saved = ledger.checkpoint().orElseThrow();
    slicesDone = saved.plan() == null ? Set.of() : slicesDone(ledger, saved.plan());
    collections = new TargetCatalog(ledger, settings.merge);
    checkpointer = new Checkpointer(entries.getFirst(), saved);
    ddl = new DdlWriter(ledger, collections, checkpointer);
    windows =
        new WindowWriter(
            new Lane.Tools(
                target,
                ledger,
                lease,
                new Merging(ledger),
                settings.budget,
                settings.scratch,
                new AtomicBoolean()),
            collections,
            checkpointer,
            entries.subList(1, entries.size()),
            settings.size,
            settings.strict);
    indexer = new Indexer(target);
  }

  /** Before it recovers: the divisible collections are written by lanes that run elsewhere. */
  public void lead(Lead.Division division) {
    lead = new Lead(ledger, division, collections, checkpointer, indexer);
    indexer.expectSkew();
  }

  /**
   * Brings the target's catalog in line with the ledger, and shows each group of dirty keys to the
   * caller too.
   */
  public void recover(Consumer<Marker.Dirty> dirty) throws InterruptedException {
    restoreDirty(dirty);
    ddl.recover();
    collections.all().forEach(collection -> Recount.ifMiscounted(ledger.target(), collection));
    if (lead != null) {
      lead.deal();
    }
    collections.all().forEach(indexer::review);
  }

  /** All that a lane of a divided job has to recover. The catalog is the lead's concern. */
  public void restoreDirty(Consumer<Marker.Dirty> dirty) {
    ledger.forEachDirty(group -> {
      // A copy can put keys on record just after its collection has left the job.
      collections
          .find(group.collection())
          .ifPresent(collection -> {
            if (lead != null && collection.spec().isDivisible()) {
              lead.restore(collection, group);
            } else {
              collection.addDirty(group);
              dirty.accept(group);
            }
          });
    });
  }

  /** Halts if someone has dropped, renamed or replaced one of the job's collections. */
  public void requireCollections() {
    collections.verify();
  }

  public Indexer indexer() {
    return indexer;
  }

  /**
   * Applies steps until told to end. That is asked only between commits.
   *
   * @param needsCopy is shown each new collection that waits for its documents
   */
  public void run(StepQueue queue, Feedback feedback, Consumer<TargetCollection> needsCopy, End end)
      throws InterruptedException {
    while (!end.hasCome()) {
      if (!checkpointer.saved().wasConsistent() && isConsistent()) {
        checkpointer.commit(checkpointer.saved().consistent(), () -> {});
      }
      Step next = queue.peek(IDLE_LOOK);
      if (next != null && next.event() instanceof Ddl change) {
        queue.remove();
        ledger.target().server().capabilities().changesTo(change.spec()).forEach(feedback.warnings);
        apply(change, next.position(), needsCopy);
      } else if (next != null && next.event() instanceof Marker.Halted(String message)) {
        checkpointer.saveIfOlderThan(Duration.ZERO);
        throw new Halt(message);
      } else if (next != null) {
        apply(gather(queue, checkpointer.reached(), false), queue, feedback);
      } else if (lead != null) {
        lead.attend();
      }
      checkpointer.saveIfOlderThan(IDLE_SAVE);
    }
    checkpointer.saveIfOlderThan(Duration.ZERO);
  }

  private void apply(Ddl change, Position position, Consumer<TargetCollection> needsCopy)
      throws InterruptedException {
    midway = true;
    if (lead != null) {
      lead.bringTo(position, true);
      lead.withdraw();
    }
    ddl.apply(change, position)
        .ifPresent(collection -> {
          if (change instanceof Ddl.Created && collection.stage().readsSource()) {
            needsCopy.accept(collection);
          }
          indexer.review(collection);
        });
    midway = false;
  }

  private void apply(Window window, StepQueue queue, Feedback feedback)
      throws InterruptedException {
    if (lead != null) {
      if (!window.copied.isEmpty()) {
        lead.deal();
      }
      lead.bringTo(window.to(), window.hasNothingToWrite());
    }
    if (window.hasNothingToWrite()) {
      checkpointer.pass(window.to());
      noteCommitted(window);
      return;
    }
    // Doubt shows before the commit and progress after it, so that status never claims too much.
    window.dirty.forEach(group -> collections.get(group.collection()).addDirty(group));
    midway = window.folds(true).findAny().isPresent();
    WindowWriter.Outcome outcome = windows.commit(window, from -> gather(queue, from, true));
    for (Marker.Dirty group : outcome.drift()) {
      collections.get(group.collection()).addDirty(group);
      feedback.drifted.accept(group);
    }
    driftedKeys.addAndGet(
        outcome.drift().stream().mapToLong(group -> group.keys().size()).sum() - outcome.madeWay());
    outcome.windows().forEach(this::noteCommitted);
    midway = false;
  }

  private void noteCommitted(Window window) {
    window.dirty.forEach(group -> collections.get(group.collection()).addDirty(group));
    window.changesByCollection.forEach((id, changes) -> collections.get(id).applied().add(changes));
    for (Marker.Settled group : window.settled) {
      collections.get(group.collection()).removeDirty(group);
      indexer.review(collections.get(group.collection()));
    }
    for (UUID id : window.copied) {
      TargetCollection collection = collections.get(id);
      collection.record = collection.record.at(CollectionRecord.Stage.COPIED);
      indexer.review(collection);
    }
    ended |= window.isEnded();
    surveyed = Math.max(surveyed, window.surveyed);
  }

  /**
   * Takes what is waiting, so a window is small when the target keeps up and grows with the
   * backlog.
   */
  private Window gather(StepQueue queue, Position from, boolean oneTransaction)
      throws InterruptedException {
    var window = new Window(collections, from);
    WindowSize size = settings.size;
    long began = System.nanoTime();
    while (true) {
      boolean mayEnd = window.to().isBetweenTransactions();
      if (mayEnd ? oneTransaction || size.isFull(window) : mustEndInsideTransaction(window)) {
        return window;
      }
      // A long run of changes is a backlog, and a gap in it only the reader fetching more.
      boolean keepingUp = mayEnd && window.changes() < BACKLOG_CHANGES;
      Step next =
          queue.peek(keepingUp ? Duration.ZERO : mayEnd ? backlogPatience(began) : IDLE_LOOK);
      if (next == null ? mayEnd : next.isBarrier()) {
        return window;
      }
      if (next != null) {
        queue.remove();
        window.add(next, isAlreadyApplied(next));
      }
    }
  }

  private static Duration backlogPatience(long beganNanos) {
    return System.nanoTime() - beganNanos < BACKLOG_GATHERING.toNanos()
        ? BACKLOG_GAP
        : Duration.ZERO;
  }

  private boolean mustEndInsideTransaction(Window window) {
    return settings.strict
        ? window.bytes() >= WindowSize.MOST_BYTES
        : settings.size.isOverfull(window);
  }

  private static Set<Integer> slicesDone(Ledger ledger, Checkpoint.Plan plan) {
    var lanes = new Lanes(plan.lanes(), plan.bounds());
    var slices = new HashSet<Integer>();
    ledger
        .slicesDoneByLane(plan)
        .forEach((lane, done) -> slices.addAll(lanes.slicesOf(lane).subList(0, done)));
    return slices;
  }

  private boolean isAlreadyApplied(Step step) {
    Checkpoint.Plan plan = checkpointer.saved().plan();
    return plan != null
        && step.event() instanceof Change change
        // A trail repeats what it has refetched, where a source would be read anew.
        && (!(change instanceof Change.Refetched) || step.position().serial() != 0)
        && !step.position().isAfter(plan.to())
        && !collections.get(change.collection()).isLoose()
        && slicesDone.contains(
            new Lanes(plan.lanes(), plan.bounds())
                .routing(collections.get(change.collection()).spec())
                .applyAsInt(change.key()));
  }

  public List<TargetCollection> collections() {
    return List.copyOf(collections.all());
  }

  public Optional<TargetCollection> find(UUID collection) {
    return collections.find(collection);
  }

  public Checkpoint checkpoint() {
    return checkpointer.saved();
  }

  /** The target holds everything up to here, though the stored checkpoint may trail by a second. */
  public Position reached() {
    return checkpointer.reached();
  }

  /** Whether the target's documents are exactly what the source held at some moment. */
  public boolean isConsistent() {
    return !midway
        && !checkpointer.saved().furthest().isAfter(reached())
        && reached().isBetweenTransactions()
        && collections.all().stream().allMatch(TargetCollection::isConsistent);
  }

  public boolean isIndexed() {
    return collections.all().stream().allMatch(TargetCollection::isIndexed);
  }

  /** Whether the stream has ended, and all of it is applied. */
  public boolean isEnded() {
    return ended;
  }

  /**
   * The target has every collection and index that the source had at this time, whatever the stream
   * leaves unsaid.
   */
  public long surveyedThrough() {
    return surveyed;
  }

  /** In this run. */
  public long driftedKeys() {
    Lead leading = lead;
    return driftedKeys.get() + (leading == null ? 0 : leading.drifted());
  }

  /** The changes that lanes elsewhere have applied, in all their runs. */
  public long appliedByLanes() {
    Lead leading = lead;
    return leading == null ? 0 : leading.applied();
  }

  public Optional<Namespace> ddlBlockedOn() {
    return ddl.blocked();
  }
}
