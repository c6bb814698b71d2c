package dev.oxbow.simulation;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Epoch;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Side;
import dev.oxbow.testing.Wire;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import org.bson.BsonDocument;
import org.bson.BsonValue;

/**
 * Runs the product's own applier, lease and ledger against a {@link ModelServer}, through crashes
 * and runs that wake after they were replaced. Whenever the checkpoint is clean, the target must be
 * the source of that moment.
 */
public final class Simulation {
  private static final int LANES = 4;
  private static final List<Integer> SLICE_WORK = List.of(15, 60, 1000);
  private static final int TRANSACTIONS = 3500;
  private static final int MOST_RUNS = 200;

  private final ModelServer server;
  private final Ledger ledger;
  private final Random random;
  private final History history;
  private final Path scratch;
  private final List<Epoch> epochs = new ArrayList<>();
  private final List<String> violations = new ArrayList<>();
  private final List<String> trace = new ArrayList<>();
  private Lease lease;

  private Simulation(ModelServer server, Deployment target, long seed, Path scratch) {
    this.server = server;
    this.scratch = scratch;
    ledger = new Ledger(target, "job");
    random = new Random(seed);
    history = new History(random, TRANSACTIONS, seed % 2 == 0 ? 40 : 1);
  }

  /** Returns the checkpoint after each commit, and throws at the first seed that goes wrong. */
  public static List<String> run(long firstSeed, int seeds, Path scratch) throws Exception {
    var traces = new ArrayList<String>();
    try (var server = new ModelServer(_ -> Optional.empty());
        var target = Deployment.connect(Endpoint.parse(Side.TARGET, server.uri()))) {
      for (long seed = firstSeed; seed < firstSeed + seeds; seed++) {
        var simulation = new Simulation(server, target, seed * 0x9E3779B97F4A7C15L, scratch);
        try {
          simulation.run();
        } catch (RuntimeException failed) {
          simulation.violations.add(failed.toString());
        }
        assertThat(simulation.violations).as("seed %d", seed).isEmpty();
        traces.addAll(simulation.trace);
      }
    }
    return traces;
  }

  private void run() throws InterruptedException {
    begin();
    for (int runs = 0;
        violations.isEmpty() && !ledger.checkpoint().orElseThrow().position().covers(TRANSACTIONS);
        runs++) {
      require(runs < MOST_RUNS, "the job does not end");
      Applier frozen = random.nextInt(3) == 0 ? start() : null;
      follow(start());
      if (frozen != null && !frozen.reached().covers(TRANSACTIONS)) {
        wake(frozen);
      }
      epochs.forEach(Epoch::close);
      epochs.clear();
    }
    require(
        ledger.checkpoint().orElseThrow().applied() == history.changes(),
        "changes are not counted once each");
    require(ledger.isConsistent(), "the job ends with keys in doubt");
  }

  private void begin() throws InterruptedException {
    server.empty();
    var job =
        new JobRecord(
            "job",
            new Identity("source", "source", List.of()),
            JobRecord.Scope.NONE,
            "OPLOG",
            null,
            0);
    lease = Lease.take(ledger, job, new Lease.Holder("simulation", "the simulation"));
    Entries entries = open().getFirst();
    entries.transact(() -> {
      entries.mark(Checkpoint.at(Position.after(0)));
      entries.save(
          history.collections().stream()
              .map(spec ->
                  new CollectionRecord(
                      spec,
                      spec.id(),
                      CollectionRecord.Origin.CREATED,
                      CollectionRecord.Stage.COPIED))
              .toList());
    });
    server.crashBy(new Random(random.nextLong()), this::check);
  }

  private List<Entries> open() {
    epochs.add(lease.beginEpoch(LANES));
    return epochs.getLast().entries();
  }

  private Applier start() {
    return new Applier(
        ledger,
        lease,
        open(),
        new Applier.Settings(
            false,
            false,
            scratch,
            ReplyBudget.ofHeap(),
            new WindowSize(SLICE_WORK.get(random.nextInt(SLICE_WORK.size())))));
  }

  /**
   * A window is what waits in the queue, so each is put there whole, and a new run cuts them
   * elsewhere.
   */
  private void follow(Applier applier) throws InterruptedException {
    var queue = new StepQueue(Long.MAX_VALUE);
    var feedback =
        new Applier.Feedback(group -> violations.add("drift in " + group.keys()), violations::add);
    try {
      applier.run(
          queue,
          feedback,
          _ -> {},
          () -> {
            Position from = applier.reached();
            long through =
                from.timestamp()
                    + 1
                    + (random.nextBoolean() ? 450 + random.nextInt(150) : random.nextInt(200));
            queue.put(
                history.steps.stream()
                    .filter(step ->
                        step.position().isAfter(from) && step.position().timestamp() <= through)
                    .toList());
            return from.covers(TRANSACTIONS) || !violations.isEmpty();
          });
    } catch (ServerError failed) {
      require(failed.getMessage().contains(ModelServer.CRASH), failed.getMessage());
      trace.add("crash");
    }
  }

  private void wake(Applier frozen) throws InterruptedException {
    try {
      follow(frozen);
      violations.add("a run that was replaced could commit");
    } catch (Setback _) {
      trace.add("fenced");
    }
  }

  private void check() {
    BsonDocument checkpoint = server.checkpoint();
    long time = checkpoint.getDocument("position").getTimestamp("ts").getValue();
    trace.add(
        checkpoint.get("plan") instanceof BsonDocument plan
            ? "in lanes of "
                + (plan.getArray("bounds").size() < plan.getInt32("lanes").getValue()
                    ? "one slice"
                    : "several slices")
                + " from "
                + time
            : "clean at " + time);
    for (String collection :
        checkpoint.containsKey("plan")
            ? List.<String>of()
            : history.collections().stream().map(spec -> spec.namespace().collection()).toList()) {
      Map<BsonValue, BsonDocument> expected = history.stateAt(time, collection);
      Map<BsonValue, BsonDocument> actual = server.documents(collection);
      require(
          expected.keySet().equals(actual.keySet())
              && expected.keySet().stream()
                  .allMatch(
                      id -> Wire.encode(expected.get(id)).equals(Wire.encode(actual.get(id)))),
          collection + " is not as the source had it at " + time);
    }
  }

  private void require(boolean holds, String otherwise) {
    if (!holds) {
      violations.add(otherwise);
    }
  }
}
