package dev.oxbow.copy;

import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Throttle;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Range;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.select.Selection;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.Semaphore;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Consumer;
import java.util.function.ToLongFunction;
import java.util.stream.IntStream;

/**
 * Shares the collections' ranges among workers. It finishes one collection before it begins many
 * others, because only a collection whose copy has begun gathers dirty keys.
 */
public final class Copier {
  private static final int MEASURERS = 4;

  /**
   * Who is told of each collection's first and last read.
   *
   * @param begin returns the time that the reads must cover
   */
  public record Tracker(ToLongFunction<UUID> begin, Consumer<UUID> end) {}

  private final Feed feed;
  private final Selection selection;
  private final Throttle throttle;
  private final Tracker tracker;

  private final ReplyBudget budget;
  private final BlockingQueue<CopyTarget> unmeasured = new LinkedBlockingQueue<>();
  private final BlockingDeque<Crew.Task> work = new LinkedBlockingDeque<>();

  /** One for each worker that has no task, which a range may borrow for a batch. */
  private final Semaphore idle = new Semaphore(0, true);

  public Copier(
      Feed feed, Selection selection, Throttle throttle, Tracker tracker, ReplyBudget budget) {
    this.feed = feed;
    this.selection = selection;
    this.throttle = throttle;
    this.tracker = tracker;
    this.budget = budget;
  }

  public void add(CopyTarget target) {
    unmeasured.add(target);
  }

  public void start(Crew crew, int workers) {
    idle.release(workers);
    for (int i = 0; i < Math.min(workers, MEASURERS); i++) {
      crew.start(() -> {
        while (!Thread.currentThread().isInterrupted()) {
          measure(unmeasured.take(), workers);
        }
      });
    }
    for (int i = 0; i < workers; i++) {
      crew.start(() -> {
        while (!Thread.currentThread().isInterrupted()) {
          Crew.Task task = work.take();
          idle.acquire();
          task.run();
          idle.release();
        }
      });
    }
  }

  /**
   * Only the count, which is cheap, so that the total is soon known for thousands of collections.
   */
  private void measure(CopyTarget target, int workers) {
    target.expect(
        new Catalog(feed.source())
            .estimatedCount(target.spec().storage(target.spec().sourceName())));
    work.addLast(() -> begin(target, workers));
  }

  private void begin(CopyTarget target, int workers) throws InterruptedException {
    CollectionSpec spec = target.spec();
    Catalog.Size size = new Catalog(feed.source()).size(spec.storage(spec.sourceName()));
    var scan =
        new Scan(
            feed,
            target,
            selection.reshaperOf(spec.sourceName()),
            size,
            tracker.begin.applyAsLong(spec.id()));
    boolean resumed = !target.ranges().isEmpty();
    if (!resumed) {
      target.spread(RangePlanner.shardBounds(scan));
      target.plan(RangePlanner.plan(scan));
    }
    List<Range> ranges = target.ranges();
    var tasks = new ArrayList<Crew.Task>();
    // Neighbouring ranges would all go to one shard.
    int perShard = Math.ceilDiv(ranges.size(), target.shards());
    IntStream.range(0, ranges.size())
        .boxed()
        .filter(index -> !ranges.get(index).done())
        .sorted(Comparator.comparingInt(index -> index % perShard))
        .forEach(index -> {
          // These were under way, and must keep their place if interruptions come often.
          boolean keepsPlace = resumed && tasks.size() < workers;
          tasks.add(() ->
              new RangeCopy(scan, budget, throttle, idle, index, ranges.get(index))
                  .run(keepsPlace));
        });
    tasks.add(() -> Strays.doubt(scan, throttle));
    var left = new AtomicInteger(tasks.size());
    for (Crew.Task task : tasks.reversed()) {
      work.addFirst(() -> {
        task.run();
        if (left.decrementAndGet() == 0) {
          tracker.end.accept(spec.id());
        }
      });
    }
  }
}
