package dev.oxbow.job;

import dev.oxbow.apply.Expiry;
import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.capture.Feed;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Position;
import dev.oxbow.ledger.Checkpoint;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.Entries;
import dev.oxbow.ledger.Handover;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.ledger.Ledger;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.twoway.Exchange;
import dev.oxbow.twoway.Shore;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** One attempt at a job whose sides both take writes. It holds a lease on each. */
final class TwoWayRun extends Work {
  private final Run.Setting setting;

  private final Watch watch;
  private volatile List<CollectionSpec> collections = List.of();

  private volatile @Nullable Exchange underWay;

  TwoWayRun(Run.Setting setting, Watch watch) {
    this.watch = watch;
    this.setting = setting;
    begin(() -> {
      setting.ends().requireUnchanged();
      work();
    });
  }

  /**
   * Lets applications write to the target. No run may be under way, and the last must have left it
   * consistent.
   */
  static void prepare(Run.Setting setting) {
    Deployment target = setting.ends().target();
    setting.ledger().collections().forEach(record -> Expiry.release(target, record));
    setting
        .lease()
        .record(
            new Handover(
                Handover.Kind.TWO_WAY, Position.after(Feed.best(target).committed()), false));
    setting.twoWay().set(true);
    setting.spool().close();
  }

  /** Forgets what the job keeps on its source. */
  static void forgetWayBack(Deployment source, String job) {
    new Ledger(source, Ledger.wayBack(job)).delete();
  }

  private void work() throws InterruptedException {
    Ends ends = setting.ends();
    SyncRequest request = setting.request();
    var back = new Ledger(ends.source(), Ledger.wayBack(ends.name()));
    back.createTables();

    Feed onTarget = Feed.best(ends.target());
    Lease lease =
        Lease.take(
            back,
            new JobRecord(
                back.job(),
                ends.targetIdentity(),
                JobRecord.Scope.NONE,
                onTarget.kind().name(),
                null,
                0),
            setting.holder());
    atClose(lease::close);
    crew.start(lease::keep);
    Entries toSource = open(back, lease, 0).getFirst();
    Entries toTarget = open(setting.ledger(), setting.lease(), 0).getFirst();
    Checkpoint checkpoint = setting.ledger().checkpoint().orElseThrow();
    var terms =
        new Shore.Terms(
            ends.name(), request.selection(), setting.files().directory(), setting.warnings());
    Feed onSource = setting.feed();
    var source = new Shore(terms, onSource, back, toSource, checkpoint.position());
    atClose(source::close);
    var target =
        new Shore(
            terms,
            onTarget,
            setting.ledger(),
            toTarget,
            setting.ledger().handover().orElseThrow().since());
    atClose(target::close);
    var exchange =
        new Exchange(
            source,
            target,
            List.of(checkpoint, back.checkpoint().orElse(Checkpoint.at(Position.before(0)))),
            request.conduct().ddl().drops() != DdlPolicy.Action.SKIP,
            setting.warnings());
    setting.followAccounts(crew);
    long sourceGoal = onSource.committed();
    long targetGoal = onTarget.committed();
    collections = setting.ledger().collections().stream().map(CollectionRecord::spec).toList();
    underWay = exchange;
    exchange.run(() -> {
      goalReached =
          request.hasGoal()
              && exchange.standing().source().covers(sourceGoal)
              && exchange.standing().target().covers(targetGoal);
      return goalReached || ending;
    });
  }

  @Override
  boolean show() {
    Exchange exchange = underWay;
    if (exchange != null) {
      watch.follow(exchange, collections);
    }
    return exchange != null;
  }
}
