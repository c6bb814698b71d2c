package dev.oxbow.bench;

import dev.oxbow.apply.Applier;
import dev.oxbow.apply.CopyLoader;
import dev.oxbow.apply.TargetCollection;
import dev.oxbow.apply.WindowSize;
import dev.oxbow.bson.Doc;
import dev.oxbow.capture.Capture;
import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Spool;
import dev.oxbow.capture.Standing;
import dev.oxbow.capture.Throttle;
import dev.oxbow.copy.Copier;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Range;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.StepQueue;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Selection;
import dev.oxbow.trail.Packer;
import dev.oxbow.trail.Trail;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.UUID;

/**
 * The stages of a sync, wired as a job wires them, with none of its checks: the servers of {@link
 * OwnCostBenchmark} would not pass.
 */
public final class NullJob {
  static final long START = 1L << 32;
  static final CollectionSpec SPEC =
      new CollectionSpec(
          new UUID(0, 1),
          new UUID(0, 1),
          new Namespace(Rig.DATABASE, Rig.COLLECTION),
          new Namespace(Rig.DATABASE, Rig.COLLECTION),
          Doc.EMPTY,
          List.of(),
          Doc.EMPTY);

  private static final int LANES = SyncRequest.DEFAULT_PARALLELISM;
  private static final Selection ALL = Selection.of(List.of(), List.of(), List.of());
  private static final Applier.Feedback UNEXPECTED =
      new Applier.Feedback(
          group -> {
            throw new IllegalStateException("drift in " + group.keys());
          },
          System.err::println);

  private NullJob() {}

  public static void main(String[] args) throws Exception {
    long count = Long.parseLong(args[1]);
    Path scratch = Path.of(args[4]);
    Feed feed = Feed.of(Deployment.connect(Endpoint.parse(Side.SOURCE, args[2])), Feed.Kind.OPLOG);
    var ledger = new Ledger(Deployment.connect(Endpoint.parse(Side.TARGET, args[3])), "job");
    Lease lease =
        Lease.take(
            ledger,
            new JobRecord(
                "job", new Identity("", "", List.of()), JobRecord.Scope.NONE, "OPLOG", null, 0),
            new Lease.Holder("", ""));
    List<Entries> entries = lease.beginEpoch(LANES).entries();
    entries
        .getFirst()
        .transact(() -> {
          entries.getFirst().mark(Checkpoint.at(Position.after(START)));
          entries
              .getFirst()
              .save(
                  List.of(
                      new CollectionRecord(
                          SPEC,
                          SPEC.id(),
                          CollectionRecord.Origin.CREATED,
                          CollectionRecord.Stage.COPIED)));
        });
    ReplyBudget budget = ReplyBudget.ofHeap();
    var applier =
        new Applier(
            ledger,
            lease,
            entries,
            new Applier.Settings(false, false, scratch, budget, new WindowSize()));
    var throttle = new Throttle(feed.source(), new Throttle.Limits(0, false, 0));
    var crew = new Crew();
    crew.start(lease::keep);
    if (args[0].equals("copy")) {
      TargetCollection collection = applier.collections().getFirst();
      var loader = new CopyLoader(ledger, lease, collection, UNEXPECTED, false);
      loader.plan(List.of(Range.between(null, null)));
      var copier = new Copier(feed, ALL, throttle, new Copier.Tracker(_ -> START, _ -> {}), budget);
      copier.start(crew, LANES);
      copier.add(loader);
      while (collection.copiedDocuments() < count) {
        var _ = crew.await(Duration.ofMillis(20));
      }
    } else {
      var queue = new StepQueue(24 << 20);
      var spool =
          new Spool(
              feed,
              ALL,
              new Trail.Place(scratch.resolve("trail"), Long.MAX_VALUE, new Packer(null)),
              UUID.randomUUID(),
              () -> {},
              System.err::println);
      var capture =
          new Capture(
              feed,
              spool,
              new Capture.Settings(
                  ALL,
                  DdlPolicy.APPLY_ALL,
                  Position.after(START),
                  START,
                  false,
                  false,
                  _ -> true,
                  Long.MAX_VALUE,
                  () -> Duration.ZERO,
                  scratch.resolve("dirty"),
                  System.err::println),
              throttle,
              queue);
      capture.track(SPEC, Standing.COPIED);
      crew.start(capture::run);
      applier.run(
          queue,
          UNEXPECTED,
          _ -> {},
          () -> {
            spool.release(applier.checkpoint().position());
            return crew.await(Duration.ZERO) || applier.checkpoint().applied() == count;
          });
    }
    System.out.println(Files.readString(Path.of("/proc/self/status")));
    System.exit(0);
  }
}
