package dev.oxbow.ledger;

import static dev.oxbow.flow.Namespace.OXBOW_DATABASE;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Batches;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Range;
import dev.oxbow.mongo.Capabilities;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Reads one job's stored state. What must change together with the data is written by {@link
 * Entries}.
 */
public final class Ledger {
  static final String JOBS = "jobs";
  static final String MARKERS = "markers";
  static final String COLLECTIONS = "collections";
  static final String RANGES = "ranges";
  static final String DIRTY = "dirty";
  static final String OWNERS = "owners";
  static final String ACCOUNTS = "accounts";
  static final String TASKS = "tasks";
  static final String DESKS = "desks";
  static final String ORDERS = "orders";
  static final String CHECKPOINT_SLOT = "checkpoint";

  /** The job's own document is last, so that an interrupted removal can be run again. */
  private static final List<String> TABLES =
      List.of(MARKERS, DIRTY, RANGES, OWNERS, ACCOUNTS, COLLECTIONS, JOBS);

  private final Deployment target;
  private final String job;
  private final @Nullable String task;

  public Ledger(Deployment target, String job) {
    this(target, job, null);
  }

  private Ledger(Deployment target, String job, @Nullable String task) {
    this.target = target;
    this.job = job;
    this.task = task;
  }

  /**
   * As one task of a divided job sees it: with the job's collections, and a lease, a checkpoint and
   * dirty keys of its own.
   */
  public Ledger forTask(String name) {
    return new Ledger(target, job, name);
  }

  public boolean isOfTask() {
    return task != null;
  }

  /** Every job that writes to this target. */
  public static List<JobRecord> jobs(Deployment target) {
    var jobs = new ArrayList<JobRecord>();
    target.forEach(
        OXBOW_DATABASE,
        Doc.builder().put("find", JOBS).build(),
        job -> jobs.add(JobRecord.fromDoc(job)));
    return jobs;
  }

  /** None, where the user may not read them. */
  public static List<JobRecord> jobsIfAllowed(Deployment deployment) {
    try {
      return jobs(deployment);
    } catch (ServerError failed) {
      if (!failed.isForbidden()) {
        throw failed;
      }
      return List.of();
    }
  }

  /**
   * The name under which a two-way job keeps its lease and its marker on the source. No job can
   * have it.
   */
  public static String wayBack(String job) {
    return job + "~back";
  }

  public String job() {
    return job;
  }

  public Deployment target() {
    return target;
  }

  /** Those that transactions write: lanes that create a collection in theirs would conflict. */
  public void createTables() {
    Stream.of(MARKERS, DIRTY, RANGES, COLLECTIONS).forEach(this::createTable);
    Capabilities found = target.server().capabilities();
    if (!found.stock()) {
      run(
          Commands.durable(
              Commands.update(
                  Capabilities.TABLE,
                  List.of(
                      Commands.statement(found.toDoc().id().toDoc(), found.toDoc())
                          .put("upsert", true)
                          .build()))));
    }
  }

  void createTable(String table) {
    try {
      run(Doc.builder().put("create", table).put("writeConcern", Deployment.ONE_MEMBER).build());
    } catch (ServerError failed) {
      if (failed.code() != ServerError.NAMESPACE_EXISTS) {
        throw failed;
      }
    }
  }

  /**
   * Absent until the job's first collections are on record, and so before it has written any data.
   */
  public Optional<Checkpoint> checkpoint() {
    return checkpointMarker().map(marker -> Checkpoint.fromDoc(marker.child("checkpoint")));
  }

  /** The checkpoint, while its horizon lets lanes work. */
  public Optional<Checkpoint> checkpointForLanes() {
    return checkpointMarker()
        .flatMap(marker ->
            Optional.of(Checkpoint.fromDoc(marker.child("checkpoint")))
                .filter(saved ->
                    saved.horizon() != null
                        && saved.horizon().terms() != null
                        && saved.horizon().epoch() == marker.number("epoch")));
  }

  private Optional<Doc> checkpointMarker() {
    return target
        .findOne(OXBOW_DATABASE, Commands.find(MARKERS, marker(CHECKPOINT_SLOT).build()).build())
        .filter(marker -> marker.has("checkpoint"));
  }

  /** Completes the last commit on a standalone server. */
  public void redo() {
    checkpointMarker()
        .filter(marker -> marker.has("redo"))
        .ifPresent(
            marker -> Doc.fromBase64(marker.text("redo")).docs("commands").forEach(this::run));
  }

  /** Present once applications may write to the target. */
  public Optional<Handover> handover() {
    return jobDocument()
        .filter(stored -> stored.has("handover"))
        .map(stored -> Handover.fromDoc(stored.child("handover")));
  }

  Optional<Doc> jobDocument() {
    return target.findOne(OXBOW_DATABASE, Commands.find(JOBS, jobId().build()).build());
  }

  /** Changes whenever another process has written something that a running job has to read. */
  public long revision() {
    return jobDocument().map(stored -> stored.number("revision")).orElse(0L);
  }

  public void revise() {
    run(
        Commands.durable(
            Commands.update(JOBS, jobId().build(), Doc.json("{$inc: {revision: 1}}"))));
  }

  /** For a collection that a repair had to create again. */
  public void replace(CollectionRecord record) {
    run(
        Commands.durable(
            Commands.update(COLLECTIONS, withId(record.spec().id()), record.toDoc(job))));
  }

  /** The checkpoint under a read concern. */
  public Checkpoint checkpoint(Doc readConcern) {
    Doc find =
        Commands.find(MARKERS, marker(CHECKPOINT_SLOT).build())
            .put("readConcern", readConcern)
            .build();
    return Checkpoint.fromDoc(
        target.findOne(OXBOW_DATABASE, find).orElseThrow().child("checkpoint"));
  }

  /** Those of these keys that are dirty. */
  public Set<Key> dirtyAmong(UUID collection, List<Key> keys, @Nullable Doc readConcern) {
    Doc filter =
        Doc.builder().put("collection", collection).begin("keys").putKeys("$in", keys).build();
    Set<Key> asked = Set.copyOf(keys);
    var dirty = new HashSet<Key>();
    target.forEach(
        OXBOW_DATABASE,
        Commands.find(DIRTY, filter).put("readConcern", readConcern).build(),
        group ->
            Marker.Dirty.fromDoc(group).keys().stream()
                .filter(asked::contains)
                .forEach(dirty::add));
    return dirty;
  }

  public Optional<JobRecord> stored() {
    return jobDocument().map(JobRecord::fromDoc);
  }

  public Optional<JobRecord> storedUnlessHandedOver() {
    return jobDocument().filter(stored -> !stored.has("handover")).map(JobRecord::fromDoc);
  }

  /** With no checkpoint to go with: it is always safe to call a key dirty. */
  public void addDirty(List<Marker.Dirty> groups) {
    insertsOf(groups).forEach(insert -> run(Commands.durable(insert)));
  }

  List<DocBuilder> insertsOf(List<Marker.Dirty> groups) {
    List<Doc> documents =
        groups.stream()
            .map(group -> group.toDoc().without().addAll(own().build()).build())
            .toList();
    return Batches.split(documents, Doc::size).stream()
        .map(batch -> Commands.insert(DIRTY, batch))
        .toList();
  }

  /** How many of its slices each lane has committed. */
  public Map<Integer, Integer> slicesDoneByLane(Checkpoint.Plan plan) {
    var lanes = new HashMap<Integer, Integer>();
    forEach(
        MARKERS,
        ownMarkers().put("plan", plan.id()),
        marker -> lanes.put(marker.get("lane").asInt(), marker.get("slices").asInt()));
    return lanes;
  }

  public List<CollectionRecord> collections() {
    var records = new ArrayList<CollectionRecord>();
    forEach(COLLECTIONS, ofJob(), stored -> records.add(CollectionRecord.fromDoc(stored)));
    return records;
  }

  /**
   * The other job that writes to a target collection, if any. One that merges too may be passed
   * over.
   */
  public Optional<String> otherOwner(UUID targetUuid, boolean exceptMerging) {
    DocBuilder filter =
        Doc.builder().put("targetUuid", targetUuid).begin("job").put("$ne", job).end();
    if (exceptMerging) {
      filter.begin("origin").put("$ne", CollectionRecord.Origin.MERGED.name());
    }
    return target
        .findOne(OXBOW_DATABASE, Commands.find(COLLECTIONS, filter.build()).build())
        .map(other -> other.text("job"));
  }

  /** Whether the target's documents are what the source held at the checkpoint. */
  public boolean isConsistent() {
    Doc anyDirty = Doc.builder().put("find", DIRTY).put("filter", ofJob().build()).build();
    return checkpoint().map(Checkpoint::isClean).orElse(true)
        && collections().stream()
            .allMatch(record ->
                record.stage() == CollectionRecord.Stage.COPIED
                    || record.stage() == CollectionRecord.Stage.KEPT)
        && target.findOne(OXBOW_DATABASE, anyDirty).isEmpty();
  }

  public void forEachDirty(Consumer<Marker.Dirty> action) {
    forEach(DIRTY, own(), stored -> action.accept(Marker.Dirty.fromDoc(stored)));
  }

  /** Those groups of a divided job that belong to no lane. */
  public void forEachUndealt(Consumer<Marker.Dirty> action) {
    forEach(
        DIRTY,
        ofJob().put("task", Doc.json("{$exists: false}")),
        stored -> action.accept(Marker.Dirty.fromDoc(stored)));
  }

  public void removeDirty(Marker.Dirty group) {
    run(Commands.durable(Commands.delete(DIRTY, withId(group.id()))));
  }

  /** The ids of the collections whose copy has not been handed over to their changes. */
  public Set<UUID> uncopied() {
    var ids = new HashSet<UUID>();
    Doc filter =
        ofJob()
            .begin("stage")
            .putStrings(
                "$nin",
                List.of(CollectionRecord.Stage.COPIED.name(), CollectionRecord.Stage.KEPT.name()))
            .build();
    target.forEach(
        OXBOW_DATABASE,
        Commands.find(COLLECTIONS, filter).put("projection", Doc.json("{_id: 1}")).build(),
        stored -> ids.add(stored.get("_id").asUuid()));
    return ids;
  }

  public Map<UUID, List<Range>> ranges() {
    var plans = new HashMap<UUID, List<Range>>();
    forEach(
        RANGES,
        ofJob(),
        plan ->
            plans.put(
                plan.get("_id").asUuid(),
                plan.docs("ranges").stream().map(Range::fromDoc).toList()));
    return plans;
  }

  /** Those of the collection that has this name on the target. */
  public List<Range> rangesOf(String namespace) {
    var ranges = new ArrayList<Range>();
    forEach(
        COLLECTIONS,
        ofJob().put("namespace", namespace),
        record ->
            forEach(
                RANGES,
                Doc.builder().add(record.get("_id")),
                plan -> plan.docs("ranges").forEach(range -> ranges.add(Range.fromDoc(range)))));
    return ranges;
  }

  /** One document, so that a plan is stored whole or not at all, and only once. */
  public void planRanges(UUID collection, List<Range> ranges) {
    Doc plan =
        Doc.builder()
            .put("_id", collection)
            .put("job", job)
            .putDocs("ranges", ranges.stream().map(Range::toDoc).toList())
            .build();
    run(Commands.durable(Commands.insert(RANGES, List.of(plan))));
  }

  /** Losing this write only means copying a little again, so it waits for no majority. */
  public void saveRange(UUID collection, int index, Range range) {
    Doc change = Commands.set(Doc.builder().put("ranges." + index, range.toDoc()));
    run(
        Commands.update(RANGES, withId(collection), change)
            .put("writeConcern", Deployment.ONE_MEMBER)
            .build());
  }

  /**
   * Returns when a majority has all that this primary was sent before. The reply names its term.
   */
  public Doc awaitMajority(UUID collection) {
    return run(
        Commands.durable(
            Commands.update(RANGES, withId(collection), Doc.json("{$inc: {saves: 1}}"))));
  }

  /**
   * Forgets the job, and with the last job the whole database, unless that holds versions that lost
   * a conflict.
   */
  public void delete() {
    run(Commands.durable(Commands.delete(MARKERS, tasksMarkers())));
    for (String table : Stream.concat(Stream.of(TASKS, ORDERS, DESKS), TABLES.stream()).toList()) {
      Doc filter = table.equals(JOBS) ? jobId().build() : ofJob().build();
      run(Commands.durable(Commands.delete(table, filter)));
    }
    if (jobs(target).isEmpty()
        && new Catalog(target).isEmpty(new Namespace(OXBOW_DATABASE, Conflicts.TABLE))) {
      run(Commands.durable(Doc.builder().put("dropDatabase", 1)));
    }
  }

  Doc run(Doc command) {
    return target.run(OXBOW_DATABASE, command);
  }

  DocBuilder jobId() {
    return Doc.builder().put("_id", job);
  }

  DocBuilder ofJob() {
    return Doc.builder().put("job", job);
  }

  DocBuilder own() {
    return task == null ? ofJob() : ofJob().put("task", task);
  }

  /** The name that its lease and its markers go by. */
  private String writer() {
    return task == null ? job : job + "~" + task;
  }

  String leaseTable() {
    return task == null ? JOBS : TASKS;
  }

  DocBuilder leaseId() {
    return Doc.builder().put("_id", writer());
  }

  DocBuilder ownMarkers() {
    DocBuilder fields = Doc.builder().put("job", writer());
    return task == null ? fields : fields.put("taskOf", job);
  }

  Doc tasksMarkers() {
    return Doc.builder().put("taskOf", job).build();
  }

  DocBuilder marker(String slot) {
    return Doc.builder().put("_id", writer() + "/" + slot);
  }

  static String laneSlot(int lane) {
    return "lane" + lane;
  }

  static Doc withId(UUID id) {
    return Doc.builder().put("_id", id).build();
  }

  void forEach(String table, DocBuilder filter, Consumer<Doc> action) {
    target.forEach(
        OXBOW_DATABASE,
        Doc.builder().put("find", table).put("filter", filter.build()).build(),
        action);
  }
}
