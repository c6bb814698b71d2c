package dev.oxbow.verify;

import dev.oxbow.apply.Mender;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Change;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Marker;
import dev.oxbow.ledger.JobRecord;
import dev.oxbow.ledger.Lease;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Lookup;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;

/**
 * Writes what a pass found to differ. In a job's collection it first makes the keys dirty, so that
 * no delta meets a version that it was not made from. A running job then reads them again by
 * itself; elsewhere they are written here.
 */
public final class Repair {
  private static final int FEWEST_DELETES_TO_ASK = 10;
  private static final Set<String> MODIFIABLE =
      Set.of("validator", "validationLevel", "validationAction", "changeStreamPreAndPostImages");

  private final Consumer<List<String>> consent;
  private final Set<String> notes = new LinkedHashSet<>();
  private final Lookup lookup = new Lookup();
  private boolean agreed;

  /**
   * @param consent is shown large deletes before the first write, and throws to refuse them
   */
  public Repair(Consumer<List<String>> consent) {
    this.consent = consent;
  }

  List<String> notes() {
    return List.copyOf(notes);
  }

  void requireAllowed(Jobs jobs) {
    for (Jobs.Owner owner : jobs.distinct()) {
      if (owner.ledger().stored().flatMap(JobRecord::trail).isPresent()) {
        throw new Refusal(
            "The job "
                + owner.ledger().job()
                + " follows a trail, whose changes would not fit a repaired document. End it with"
                + " `oxbow remove` first.");
      }
      if (owner.handover().isPresent()) {
        throw new Refusal(
            "Applications write to the target of the job "
                + owner.ledger().job()
                + ", and a repair would undo their writes. Verify without --repair, and write the"
                + " version that you want to keep once more.");
      }
    }
  }

  /** Says whether it found anything that it can put right. */
  boolean apply(Sides sides, Catalogs catalogs, Set<Difference> lasting, Notebook notebook)
      throws InterruptedException {
    List<Catalogs.Finding> findings =
        catalogs.findings.stream()
            .filter(finding -> lasting.contains(finding.difference()))
            .toList();
    ask(sides, catalogs, notebook);
    var leases = new ArrayList<Lease>();
    try (var keepers = new Crew()) {
      // So that a stopped job cannot start, settle a key, and then have it overwritten from here.
      for (Jobs.Owner owner : catalogs.jobs.distinct()) {
        if (!owner.live()) {
          leases.add(
              Lease.take(
                  owner.ledger(),
                  owner.ledger().stored().orElseThrow(),
                  new Lease.Holder(UUID.randomUUID().toString(), "a repair")));
          keepers.start(leases.getLast()::keep);
        }
      }
      boolean wrote = false;
      for (Catalogs.Finding finding : findings) {
        wrote |= prepare(sides, catalogs.jobs, finding);
      }
      for (Pair pair : catalogs.pairs) {
        wrote |= mend(sides, pair, notebook);
      }
      // Last, as a unique index may fit only the repaired documents.
      for (Catalogs.Finding finding : findings) {
        wrote |= build(sides, catalogs.jobs, finding);
      }
      if (wrote) {
        catalogs.jobs.distinct().stream()
            .filter(Jobs.Owner::live)
            .forEach(owner -> owner.ledger().revise());
      }
      return wrote;
    } finally {
      leases.forEach(Lease::close);
    }
  }

  private void ask(Sides sides, Catalogs catalogs, Notebook notebook) throws InterruptedException {
    var lines = new ArrayList<String>();
    for (Pair pair : catalogs.pairs) {
      var extra = new AtomicLong();
      notebook.forEachPage(
          pair,
          page ->
              extra.addAndGet(
                  page.values().stream()
                      .filter(note -> Judge.isConvicted(note) && Judge.isExtra(note))
                      .count()));
      if (extra.get() >= FEWEST_DELETES_TO_ASK) {
        long size =
            new Catalog(sides.to()).estimatedCount(pair.spec().storage(pair.spec().namespace()));
        if (2 * extra.get() > size) {
          lines.add(
              "  delete "
                  + extra
                  + " of the "
                  + size
                  + " documents of "
                  + pair.spec().namespace()
                  + ", which the source does not have");
        }
      }
    }
    if (!lines.isEmpty() && !agreed) {
      lines.addFirst("The repair will, on " + sides.to().endpoint().hosts() + ":");
      consent.accept(lines);
      agreed = true;
    }
  }

  private boolean prepare(Sides sides, Jobs jobs, Catalogs.Finding finding) {
    CollectionSpec spec = finding.spec();
    UUID uuid = finding.targetUuid();
    String name = String.valueOf(finding.difference().field());
    if (spec == null) {
      return false;
    } else if (jobs.isAwaited(spec)) {
      notes.add(spec.namespace() + " is new to its job, which will bring it. Run `oxbow resume`.");
      return false;
    } else if (uuid == null) {
      UUID created = Mender.create(sides.to(), spec);
      Jobs.Owner owner = jobs.ownerOf(spec);
      if (owner != null) {
        owner.ledger().replace(owner.record().placedAs(created));
      }
      return true;
    }
    var mender = new Mender(sides.to(), spec, uuid);
    if (finding.difference().kind() == Difference.Kind.INDEX) {
      boolean present =
          new Catalog(sides.to())
              .indexes(spec.storage(spec.namespace())).committed().stream()
                  .anyMatch(index -> CollectionSpec.indexName(index).equals(name));
      return present && attempt(finding, () -> mender.dropIndex(name));
    } else if (spec.isView()) {
      return attempt(
          finding,
          () ->
              mender.modify(
                  Settings.valueOf("viewOn", spec.options())
                      .without()
                      .addAll(Settings.valueOf("pipeline", spec.options()))
                      .build()));
    } else if (MODIFIABLE.contains(name)
        || (name.equals("expireAfterSeconds") && spec.options().has(name))) {
      return attempt(finding, () -> mender.modify(Settings.valueOf(name, spec.options())));
    }
    notes.add(
        "The option "
            + name
            + " of "
            + spec.namespace()
            + " cannot be changed in place. Drop that collection on the target, and repair again.");
    return false;
  }

  private boolean build(Sides sides, Jobs jobs, Catalogs.Finding finding) {
    CollectionSpec spec = finding.spec();
    UUID uuid = finding.targetUuid();
    if (spec == null || uuid == null || finding.difference().kind() != Difference.Kind.INDEX) {
      return false;
    }
    Jobs.Owner owner = jobs.ownerOf(spec);
    return spec.indexes().stream()
        .filter(index -> CollectionSpec.indexName(index).equals(finding.difference().field()))
        .findAny()
        .map(index ->
            attempt(
                finding,
                () ->
                    new Mender(sides.to(), spec, uuid).build(index, owner != null && owner.live())))
        .orElse(false);
  }

  private boolean attempt(Catalogs.Finding finding, Runnable command) {
    try {
      command.run();
      return true;
    } catch (ServerError failed) {
      if (failed.isPassing()) {
        throw failed;
      }
      notes.add("Not repaired: " + finding.difference() + ". " + failed.withNextStep());
      return false;
    }
  }

  private boolean mend(Sides sides, Pair pair, Notebook notebook) throws InterruptedException {
    var any = new AtomicBoolean();
    Jobs.Owner owner = pair.owner();
    notebook.forEachPage(
        pair,
        page -> {
          List<Key> keys =
              page.entrySet().stream()
                  .filter(suspect -> Judge.isConvicted(suspect.getValue()))
                  .map(Map.Entry::getKey)
                  .toList();
          any.compareAndSet(false, !keys.isEmpty());
          if (owner != null) {
            owner.ledger().addDirty(Marker.Dirty.of(owner.record().spec().id(), keys));
          }
          // Only its job knows whose each document of a merged collection is.
          while (!keys.isEmpty() && (owner == null || !(owner.live() || pair.isMerged()))) {
            keys = keys.subList(write(sides, pair, keys), keys.size());
          }
        });
    if (any.get() && owner != null && !owner.live() && pair.isMerged()) {
      notes.add(
          pair.spec().namespace()
              + " is merged, and is repaired when its job runs. Run `oxbow resume`.");
      return false;
    }
    return any.get();
  }

  /** Returns how many of the keys it has dealt with. */
  private int write(Sides sides, Pair pair, List<Key> keys) throws InterruptedException {
    Lookup.Found found;
    try (Session session = sides.from().openSession()) {
      Doc committed = sides.from().server().majorityAfter(sides.source().newest());
      found =
          lookup.read(
              session,
              pair.spec().sourceName().database(),
              keys,
              some -> pair.findOnSource(some).put("readConcern", committed));
    }
    UUID id = pair.spec().id();
    var results = new LinkedHashMap<Key, Change.Refetched>();
    found.asked().forEach(key -> results.put(key, new Change.Refetched(id, key, null)));
    List<Change.Refetched> deletes = List.copyOf(results.values());
    found.documents().values().stream()
        .map(pair.reshaper()::apply)
        .forEach(document ->
            results.put(document.id(), new Change.Refetched(id, document.id(), document)));
    var mender = new Mender(sides.to(), pair.spec(), pair.targetUuid());
    try {
      mender.commit(List.copyOf(results.values()));
    } catch (Mender.Taken _) {
      // The holder differs too, and may wait for a value that these hold. The next round inserts
      // them.
      mender.commit(deletes);
    }
    return found.asked().size();
  }
}
