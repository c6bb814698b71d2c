package dev.oxbow.ledger;

import static dev.oxbow.flow.Namespace.OXBOW_DATABASE;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import dev.oxbow.mongo.Topology;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.UUID;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One process's right to write for a job. The lease keeps two processes from taking turns; the
 * epoch, which every transaction checks, is what makes a stale one harmless.
 */
public final class Lease implements AutoCloseable {
  private static final Duration RENEW_EVERY = Duration.ofSeconds(2);
  public static final Duration EXPIRES_AFTER = Duration.ofSeconds(10);

  /** Shorter than the expiry, to leave time for a write that is on its way. */
  private static final Duration TRUSTED_FOR = Duration.ofSeconds(7);

  private static final Duration LOOK_EVERY = Duration.ofMillis(200);
  private static final Doc RELEASE =
      Doc.json("{$unset: {'lease.token': 1, 'lease.home': 1, 'lease.holder': 1}}");

  /**
   * Who asks for a lease.
   *
   * @param home identifies a lock file that this process holds, so an earlier holder with the same
   *     one is dead
   * @param description for whoever is refused
   */
  public record Holder(String home, String description) {}

  private final Ledger ledger;
  private final UUID token = UUID.randomUUID();
  private volatile long renewedAtNanos;
  private volatile @Nullable String trouble;
  private volatile @Nullable BooleanSupplier resting;

  private Lease(Ledger ledger) {
    this.ledger = ledger;
  }

  /**
   * Takes the lease, creating the job if it is new. Waits for another machine's lease to be renewed
   * or to expire.
   */
  public static Lease take(Ledger ledger, JobRecord job, Holder holder)
      throws InterruptedException {
    var lease = new Lease(ledger);
    Doc seen = lease.stored().orElse(Doc.EMPTY);
    if (seen.has("token") && !seen.get("home").asString().equals(holder.home)) {
      seen = lease.outwait(seen);
    }
    DocBuilder unchanged = ledger.leaseId();
    if (seen.has("token")) {
      unchanged.put("lease.token", seen.get("token"));
    } else {
      unchanged.put("lease.token", Doc.json("{$exists: false}"));
    }
    Doc claim =
        Doc.builder()
            .begin("$set")
            .put("lease.token", lease.token)
            .put("lease.home", holder.home)
            .put("lease.holder", holder.description)
            .end()
            .addAll(Doc.json("{$currentDate: {'lease.renewedAt': true}}"))
            // A job that is reset and begun again must not count through the epochs of its
            // forerunner.
            .put(
                "$setOnInsert",
                (ledger.isOfTask() ? ledger.own() : job.fields())
                    .put("lease.epoch", System.currentTimeMillis())
                    .build())
            .build();
    lease.renewedAtNanos = System.nanoTime();
    try {
      Doc upsert = Commands.statement(unchanged.build(), claim).put("upsert", true).build();
      ledger.run(Commands.durable(Commands.update(ledger.leaseTable(), List.of(upsert))));
    } catch (ServerError failed) {
      throw failed.code() == ServerError.DUPLICATE_KEY ? lease.heldByAnother() : failed;
    }
    return lease;
  }

  /** Whether some process is running the job, or was a moment ago. */
  public static boolean isHeld(Ledger ledger) {
    return new Lease(ledger)
        .stored()
        .filter(lease -> lease.has("token") && !hasExpired(ledger, lease))
        .isPresent();
  }

  /** Whether the operator had paused or stopped the job, when its last holder was heard from. */
  public static boolean isResting(Ledger ledger) {
    return new Lease(ledger)
        .stored()
        .filter(lease -> lease.has("resting") && lease.get("resting").isTrue())
        .isPresent();
  }

  /** Has each renewal, and the release, say whether the operator has paused or stopped the job. */
  public void reportResting(BooleanSupplier state) {
    resting = state;
  }

  private Doc withResting(Doc change) {
    BooleanSupplier state = resting;
    return state == null
        ? change
        : Doc.builder()
            .addAll(change)
            .addAll(Commands.set(Doc.builder().put("lease.resting", state.getAsBoolean())))
            .build();
  }

  /** Returns when {@link #isHeld} can be believed: the lease has been renewed, or has run out. */
  public static void outwaitIfDead(Ledger ledger) throws InterruptedException {
    var lease = new Lease(ledger);
    for (Optional<Doc> seen = lease.stored(); isHeld(ledger) && lease.stored().equals(seen); ) {
      Thread.sleep(LOOK_EVERY);
    }
  }

  private static boolean hasExpired(Ledger ledger, Doc lease) {
    return hasExpired(lease, ledger.target().now());
  }

  static boolean hasExpired(Doc lease, Instant now) {
    return now.toEpochMilli() >= lease.get("renewedAt").asLong() + EXPIRES_AFTER.toMillis();
  }

  public boolean isLost() {
    return stored()
        .filter(lease -> lease.has("token") && lease.get("token").asUuid().equals(token))
        .isEmpty();
  }

  /** Takes the lease from whoever has it. That process halts at its next renewal. */
  public static void revoke(Ledger ledger) {
    ledger.run(
        Commands.durable(Commands.update(ledger.leaseTable(), ledger.leaseId().build(), RELEASE)));
  }

  public void record(Handover handover) {
    updateMine(handover.toUpdate());
  }

  /** Returns the lease as it is once it has expired or been released. */
  private Doc outwait(Doc seen) throws InterruptedException {
    while (!hasExpired(ledger, seen)) {
      Thread.sleep(LOOK_EVERY);
      Doc now = stored().orElse(Doc.EMPTY);
      if (!now.has("token")) {
        return now;
      } else if (!now.equals(seen)) {
        throw heldByAnother();
      }
    }
    return seen;
  }

  private Refusal heldByAnother() {
    return new Refusal(
        "The job "
            + ledger.job()
            + " is already running"
            + holder()
            + ". Stop that process first, with `oxbow stop` where it runs.");
  }

  private String holder() {
    return stored()
        .filter(lease -> lease.has("holder"))
        .map(lease -> " (" + lease.get("holder").asString() + ")")
        .orElse("");
  }

  private Optional<Doc> stored() {
    return ledger
        .target()
        .findOne(
            OXBOW_DATABASE, Commands.find(ledger.leaseTable(), ledger.leaseId().build()).build())
        .map(stored -> stored.child("lease"));
  }

  /**
   * Fences out every earlier run, this process's own too. Their open transactions would hold the
   * markers for a minute, so their sessions are killed. When this returns, all that they committed
   * is with a majority.
   */
  public Epoch beginEpoch(int lanes) {
    List<Session> sessions =
        Stream.generate(ledger.target()::openSession).limit(1L + lanes).toList();
    try {
      long epoch = raiseEpoch(sessions, lanes);
      return new Epoch(
          sessions.stream().map(session -> new Entries(ledger, session, epoch)).toList());
    } catch (RuntimeException failed) {
      sessions.forEach(Session::close);
      throw failed;
    }
  }

  private long raiseEpoch(List<Session> sessions, int lanes) {
    Doc change =
        Doc.builder()
            .addAll(Doc.json("{$inc: {'lease.epoch': 1}}"))
            .begin("$addToSet")
            .begin("lease.sessions")
            .putDocs("$each", sessions.stream().map(Session::id).toList())
            .build();
    Doc before =
        ledger
            .run(
                Commands.durable(
                    Doc.builder()
                        .put("findAndModify", ledger.leaseTable())
                        .put("query", mine())
                        .put("update", change)))
            .child("value")
            .child("lease");
    if (before.isEmpty()) {
      throw lost();
    }
    long epoch = before.get("epoch").asLong() + 1;
    if (!before.docs("sessions").isEmpty()) {
      // Where that is not allowed, their transactions are in the way until they time out.
      var _ =
          Topology.ifAllowed(
              ledger.target(),
              Doc.builder().putDocs("killSessions", before.docs("sessions")).build());
    }

    Doc raise =
        Doc.builder()
            .put("$set", ledger.ownMarkers().build())
            .begin("$max")
            .put("epoch", epoch)
            .build();
    var statements = new ArrayList<Doc>();
    statements.add(
        Commands.statement(ledger.ownMarkers().build(), raise).put("multi", true).build());
    Stream.concat(
            Stream.of(Ledger.CHECKPOINT_SLOT), IntStream.range(0, lanes).mapToObj(Ledger::laneSlot))
        .map(slot ->
            Commands.statement(ledger.marker(slot).build(), raise).put("upsert", true).build())
        .forEach(statements::add);
    if (!ledger.isOfTask()) {
      // Last, so that a lane which raises its own epoch after this finds the horizon void.
      statements.add(
          Commands.statement(ledger.tasksMarkers(), Doc.json("{$unset: {epoch: 1}}"))
              .put("multi", true)
              .build());
    }
    ledger.run(Commands.durable(Commands.update(Ledger.MARKERS, statements)));
    updateMine(
        Commands.set(
            Doc.builder().putDocs("lease.sessions", sessions.stream().map(Session::id).toList())));
    return epoch;
  }

  /** Renews the lease until interrupted. Halts if it has passed to another process. */
  public void keep() throws InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      Thread.sleep(RENEW_EVERY);
      long askedAt = System.nanoTime();
      try {
        updateMine(withResting(Doc.json("{$currentDate: {'lease.renewedAt': true}}")));
        renewedAtNanos = askedAt;
        trouble = null;
      } catch (ServerError failed) {
        if (!failed.isPassing()) {
          throw failed;
        }
        trouble = failed.getMessage();
      }
    }
  }

  /**
   * Why the last renewal failed, if it did. An idle job has no other way to notice that the target
   * is away.
   */
  public Optional<String> trouble() {
    return Optional.ofNullable(trouble);
  }

  /** For a write that no transaction fences: waits until no other process can have taken over. */
  public void awaitCertainty() throws InterruptedException {
    while (System.nanoTime() - renewedAtNanos > TRUSTED_FOR.toNanos()) {
      Thread.sleep(LOOK_EVERY);
    }
  }

  void updateMine(Doc change) {
    if (Commands.count(
            ledger.run(Commands.durable(Commands.update(ledger.leaseTable(), mine(), change))))
        == 0) {
      throw lost();
    }
  }

  private Halt lost() {
    return new Halt(
        "Another process"
            + holder()
            + " has taken over the job "
            + ledger.job()
            + ", or removed it, so this one has stopped writing. Check the job where that process"
            + " ran.");
  }

  private Doc mine() {
    return ledger.leaseId().put("lease.token", token).build();
  }

  /** Lets another machine take over at once. */
  @Override
  public void close() {
    try {
      ledger.run(
          Commands.update(ledger.leaseTable(), mine(), withResting(RELEASE))
              .put("writeConcern", Deployment.ONE_MEMBER)
              .put("maxTimeMS", 2000)
              .build());
    } catch (ServerError _) {
      // It expires by itself.
    }
  }
}
