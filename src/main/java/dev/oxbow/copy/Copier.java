package dev.oxbow.copy;

import dev.oxbow.capture.Capture;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.CopyTarget;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Range;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Deployment;
import java.util.List;
import java.util.concurrent.BlockingDeque;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingDeque;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;

/**
 * Shares the collections' ranges among workers. It finishes one collection before it begins many
 * others, because only a collection whose copy has begun gathers dirty keys.
 */
public final class Copier {
  private final Deployment source;
  private final Capture capture;
  private final ReplyBudget budget;
  private final BlockingQueue<CopyTarget> unmeasured = new LinkedBlockingQueue<>();
  private final BlockingDeque<Crew.Task> work = new LinkedBlockingDeque<>();

  public Copier(Deployment source, Capture capture, ReplyBudget budget) {
    this.source = source;
    this.capture = capture;
    this.budget = budget;
  }

  public void add(CopyTarget target) {
    unmeasured.add(target);
  }

  public void start(Crew crew, int workers) {
    crew.start(() -> {
      while (!Thread.currentThread().isInterrupted()) {
        measure(unmeasured.take());
      }
    });
    for (int i = 0; i < workers; i++) {
      crew.start(() -> {
        while (!Thread.currentThread().isInterrupted()) {
          work.take().run();
        }
      });
    }
  }

  private void measure(CopyTarget target) {
    Catalog.Size size = new Catalog(source).size(target.spec().namespace());
    target.expect(size.documents());
    work.addLast(() -> begin(target, size));
  }

  private void begin(CopyTarget target, Catalog.Size size) {
    CollectionSpec spec = target.spec();
    long mustCover = capture.beginCopy(spec.id());
    if (target.ranges().isEmpty()) {
      target.plan(new RangePlanner(source).plan(spec.namespace(), spec.sourceUuid(), size));
    }
    List<Range> ranges = target.ranges();
    int[] open =
        IntStream.range(0, ranges.size()).filter(index -> !ranges.get(index).done()).toArray();
    if (open.length == 0) {
      capture.endCopy(spec.id());
    }
    var scan = new RangeCopy.Scan(target, mustCover, size.bytes() / Math.max(1, size.documents()));
    var left = new AtomicInteger(open.length);
    for (int i = open.length - 1; i >= 0; i--) {
      int index = open[i];
      work.addFirst(() -> {
        new RangeCopy(source, budget, scan, index, ranges.get(index)).run();
        if (left.decrementAndGet() == 0) {
          capture.endCopy(spec.id());
        }
      });
    }
  }
}
