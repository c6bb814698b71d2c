package dev.oxbow.verify;

import dev.oxbow.accounts.Accounts;
import dev.oxbow.bson.Key;
import dev.oxbow.capture.Throttle;
import dev.oxbow.copy.Copier;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.ReplyBudget;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Compares two deployments, pass by pass. One thread at a time may use it. */
public final class Verifier {
  private static final int MOST_LOOKS_AT_THE_CATALOG = 6;
  private static final int MOST_REPAIRS = 4;
  private static final Duration TICK = Duration.ofMillis(250);
  private static final int TICKS_PER_COMMIT = 8;
  private static final int TICKS_PER_HISTORY = 120;

  /** A job compares accounts every five seconds. */
  private static final Duration ACCOUNTS_ARRIVE_WITHIN = Duration.ofSeconds(7);

  /**
   * How a verifier works.
   *
   * @param notebook the file for its state
   * @param accounts null if they are not compared
   * @param maxLag the longest that a change may take to arrive, where no running job tells
   */
  public record Setup(
      Sides sides,
      Path notebook,
      Throttle throttle,
      int parallelism,
      @Nullable Accounts accounts,
      Duration maxLag) {}

  /**
   * What one pass does.
   *
   * @param thorough whether to look again at what the histories cannot vouch for
   * @param patience how long to go on looking at documents that keep changing
   */
  public record Pass(
      boolean full, boolean thorough, Duration patience, Consumer<String> progress) {}

  private final Setup setup;
  private final Sides sides;
  private @Nullable Catalogs catalogs;

  /** The differences in the catalog that have outlived the changes in flight. */
  private Set<Difference> lasting = Set.of();

  public Verifier(Setup setup) {
    this.setup = setup;
    this.sides = setup.sides;
  }

  public Verdict verify(Pass pass) throws IOException, InterruptedException {
    try (var notebook = new Notebook(setup.notebook, sides)) {
      return verify(pass, notebook);
    }
  }

  /** Writes what differs, and returns what is left after that. */
  public Verdict repair(Pass pass, Repair repair) throws IOException, InterruptedException {
    try (var notebook = new Notebook(setup.notebook, sides)) {
      repair.requireAllowed(sides.jobs());
      Verdict verdict = verify(pass, notebook);
      long found = verdict.differenceCount();
      long scanned = verdict.documentsScanned();
      for (int round = 0; round < MOST_REPAIRS && verdict.differenceCount() > 0; round++) {
        pass.progress.accept("repairing: " + verdict.differenceCount() + " differences");
        if (!repair.apply(sides, Objects.requireNonNull(catalogs), lasting, notebook)) {
          break;
        }
        verdict = verify(new Pass(false, true, pass.patience, pass.progress), notebook);
        found = Math.max(found, verdict.differenceCount());
      }
      return verdict.afterRepairs(
          scanned,
          Math.max(0, found - verdict.differenceCount() - verdict.unsettled()),
          repair.notes());
    }
  }

  private Verdict verify(Pass pass, Notebook notebook) throws InterruptedException {
    if (pass.full) {
      notebook.clear();
    }
    var touched = new Touched(sides, notebook);
    touched.begin();
    var tally = new Sweep.Tally(new AtomicLong(), new AtomicLong());
    // Left unset while a pass is under way, since one that fails may have passed over DDL.
    Catalogs now =
        catalogs == null || pass.thorough || !catalogs.unchecked.isEmpty()
            ? new Catalogs(sides)
            : catalogs;
    catalogs = null;
    if (pass.thorough) {
      now.pairs.stream()
          .filter(pair -> !touched.shows(pair))
          .forEach(pair -> notebook.forget(pair.id()));
    }
    boolean settled = false;
    for (int look = 0; look < MOST_LOOKS_AT_THE_CATALOG && !settled; look++) {
      if (touched.catchUp(now.pairs, pair -> notebook.forget(pair.id())) || now.outdated) {
        now = new Catalogs(sides);
      }
      notebook.keepOnly(now.pairs.stream().map(Pair::id).collect(Collectors.toSet()));
      settled = !sweep(now, notebook, touched, tally, pass);
      if (!lasting.containsAll(now.differences())) {
        Set<Difference> before = now.differences();
        boolean arrived = inFlight(now).letArrive(1, System.nanoTime() + pass.patience.toNanos());
        now = new Catalogs(sides);
        lasting = arrived ? before : Set.of();
        settled = false;
      }
    }
    var judge = new Judge(sides, notebook, setup.throttle);
    judge.hear(
        now.pairs,
        inFlight(now),
        pass.patience,
        open ->
            pass.progress.accept(
                "confirming: " + open + " documents differ, or have changes in flight"));
    Verdict verdict = verdict(pass, now, settled, notebook, judge, tally);
    lasting = now.differences().stream().filter(lasting::contains).collect(Collectors.toSet());
    catalogs = now;
    return verdict;
  }

  private InFlight inFlight(Catalogs now) {
    return new InFlight(sides, now.jobs, setup.maxLag);
  }

  /** Scans the pairs that have not been. Says whether there were any. */
  private boolean sweep(
      Catalogs now, Notebook notebook, Touched touched, Sweep.Tally tally, Pass pass)
      throws InterruptedException {
    var sweeps = new ConcurrentHashMap<UUID, Sweep>();
    now.pairs.stream()
        .filter(pair -> !notebook.scanOf(pair).done())
        .forEach(pair -> sweeps.put(pair.spec().id(), new Sweep(sides, pair, notebook, tally)));
    if (sweeps.isEmpty()) {
      return false;
    }
    var left = new CountDownLatch(sweeps.size());
    var tracker =
        new Copier.Tracker(
            _ -> notebook.since().orElseThrow().source().timestamp(),
            id -> {
              Objects.requireNonNull(sweeps.get(id)).finish();
              left.countDown();
            });
    ReplyBudget budget = ReplyBudget.ofHeap();
    var copier = new Copier(sides.source(), sides.selection(), setup.throttle, tracker, budget);
    var waiting = new ConcurrentLinkedQueue<>(sweeps.values());
    var spoiled = new HashSet<String>();
    try (var crew = new Crew()) {
      copier.start(crew, setup.parallelism);
      for (int i = 0; i < setup.parallelism; i++) {
        crew.start(() -> {
          for (Sweep next; (next = waiting.poll()) != null; ) {
            if (StoredScan.tryOn(setup, next.pair, notebook, tally, budget)) {
              left.countDown();
            } else {
              copier.add(next);
            }
          }
        });
      }
      for (int tick = 1; !left.await(TICK.toMillis(), TimeUnit.MILLISECONDS); tick++) {
        var _ = crew.await(Duration.ZERO);
        long expected = Math.max(1, Math.max(tally.read().get(), tally.expected().get()));
        pass.progress.accept(
            String.format(
                Locale.ROOT,
                "comparing: %,d of %,d documents (%d%%)",
                tally.read().get(),
                expected,
                100 * tally.read().get() / expected));
        // A long scan would otherwise outlast the histories.
        if (tick % TICKS_PER_HISTORY == 0
            && touched.catchUp(now.pairs, pair -> spoiled.add(pair.id()))) {
          now.outdated = true;
        }
        if (tick % TICKS_PER_COMMIT == 0 && spoiled.isEmpty()) {
          notebook.commit();
        }
      }
    } finally {
      spoiled.forEach(notebook::forget);
    }
    return true;
  }

  private Verdict verdict(
      Pass pass, Catalogs now, boolean settled, Notebook notebook, Judge judge, Sweep.Tally tally)
      throws InterruptedException {
    var differences =
        new ArrayList<>(
            now.differences().stream()
                .filter(lasting::contains)
                .sorted(Comparator.comparing(Difference::toString))
                .toList());
    var unchecked = new ArrayList<>(now.unchecked);
    var notes = new ArrayList<>(now.notes);
    for (Pair pair : now.pairs) {
      Key disorder = notebook.scanOf(pair).disorder();
      if (disorder != null) {
        differences.add(
            new Difference(
                Difference.Kind.ORDER,
                pair.spec().namespace().toString(),
                Fields.idOf(disorder),
                null,
                "has another place in this capped collection. Drop the collection on the target,"
                    + " and copy it again with sync --refresh."));
      }
    }
    if (!settled) {
      unchecked.add(
          "Collections or indexes kept changing, or their changes did not reach the target. Verify"
              + " again.");
    }
    boolean catalogSettled = unchecked.isEmpty();
    if (judge.open > 0) {
      unchecked.add(
          judge.open
              + " documents kept changing, or their changes did not reach the target in time."
              + " Verify again when the target has caught up, or the source is quiet.");
    }
    compareAccounts(pass, now, differences, unchecked, notes);
    long count = differences.size() + judge.convicted;
    long blocking =
        differences.stream().filter(difference -> difference.kind().blocksCutover()).count()
            + judge.convicted;
    differences.addAll(judge.listed);
    return new Verdict(
        count == 0 && unchecked.isEmpty(),
        sides.byValue(),
        notebook.began(),
        Instant.now().truncatedTo(ChronoUnit.MILLIS).toString(),
        now.collections,
        tally.read().get(),
        judge.rechecked,
        count,
        blocking,
        differences,
        catalogSettled,
        judge.open,
        unchecked,
        0,
        notes);
  }

  private void compareAccounts(
      Pass pass,
      Catalogs now,
      List<Difference> differences,
      List<String> unchecked,
      List<String> notes)
      throws InterruptedException {
    Accounts accounts = setup.accounts;
    if (accounts == null) {
      return;
    }
    Optional<Accounts.Standing> standing = accounts.verify(sides.job() != null);
    if (pass.thorough
        && inFlight(now).isByJob()
        && standing.filter(found -> !found.differences().isEmpty()).isPresent()) {
      Thread.sleep(ACCOUNTS_ARRIVE_WITHIN);
      standing = accounts.verify(sides.job() != null);
    }
    standing.ifPresentOrElse(
        found -> {
          found
              .differences()
              .forEach((account, how) ->
                  differences.add(new Difference(Difference.Kind.ACCOUNT, "", null, account, how)));
          if (!found.own().isEmpty()) {
            notes.add("The target has its own " + String.join(", ", found.own()) + ".");
          }
        },
        () ->
            unchecked.add(
                "Users and roles, which one side does not show to this user. Grant the rights in"
                    + " docs/operations.md, or give --accounts none."));
  }
}
