package dev.oxbow.bench;

import static java.util.stream.Collectors.joining;

import com.mongodb.WriteConcern;
import com.mongodb.client.MongoDatabase;
import dev.oxbow.local.Programs;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Wire;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.bson.BsonArray;
import org.bson.BsonBoolean;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/** Two replica sets, and the means to time a program that moves data between them. */
final class Rig implements AutoCloseable {
  static final String DATABASE = "bench";
  static final String COLLECTION = "orders";

  /** Elapsed time, and the CPU time of the target server and of the program. */
  record Cost(Duration elapsed, Duration targetCpu, Duration ownCpu) {
    double seconds() {
      return elapsed.toNanos() / 1e9;
    }
  }

  final Cluster source;
  final Cluster target;
  final Path directory = Files.createTempDirectory("oxbow-bench");

  Rig() throws Exception {
    source = Cluster.launch("source", Cluster.VERSION, 1, "--oplogSize", "4000");
    target = Cluster.launch("target", Cluster.VERSION, 1, "--oplogSize", "4000");
    source.initiate();
    target.initiate();
  }

  static MongoDatabase database(Cluster side) {
    return side.client.getDatabase(DATABASE);
  }

  /** A shell command line. */
  String oxbow(String... arguments) {
    return "OXBOW_HOME="
        + quote(List.of(directory.toString()))
        + " "
        + quote(
            Stream.concat(
                    Stream.of(Path.of("oxbow").toAbsolutePath().toString()), Stream.of(arguments))
                .toList());
  }

  String sync(String... options) {
    return oxbow("sync", "--source", source.uri(), "--target", target.uri())
        + " "
        + quote(List.of(options));
  }

  static String tool(String name, String... arguments) throws Exception {
    return quote(Programs.tool(name).with(List.of(arguments)).command());
  }

  private static String quote(List<String> words) {
    return words.stream().map(word -> "'" + word.replace("'", "'\\''") + "'").collect(joining(" "));
  }

  /** Runs a command line, and returns the CPU time of all its processes. */
  Duration run(String line) throws Exception {
    Path log = directory.resolve("output.log");
    String timed = "set -o pipefail; LC_NUMERIC=C; TIMEFORMAT='%U %S'; time { " + line + "; }";
    int exit =
        new ProcessBuilder("bash", "-c", timed)
            .redirectErrorStream(true)
            .redirectOutput(log.toFile())
            .start()
            .waitFor();
    if (exit != 0) {
      throw new IllegalStateException(line + " failed:\n" + Files.readString(log));
    }
    double seconds =
        Stream.of(Files.readAllLines(log).getLast().split(" ", -1))
            .mapToDouble(Double::parseDouble)
            .sum();
    return Duration.ofNanos((long) (seconds * 1e9));
  }

  /** What the last command line printed. */
  String output() throws IOException {
    return Files.readString(directory.resolve("output.log"));
  }

  /** Times the work from a settled start, and fails unless it leaves the two sides equal. */
  Cost measure(Callable<Duration> work) throws Exception {
    return measure(work, () -> Checker.differences(database(source), database(target)));
  }

  Cost measure(Callable<Duration> work, Callable<List<String>> check) throws Exception {
    return measure(target, work, check);
  }

  Cost measure(Cluster written, Callable<Duration> work, Callable<List<String>> check)
      throws Exception {
    source.admin("{fsync: 1}");
    target.admin("{fsync: 1}");
    Duration cpuBefore = cpuOf(written);
    long began = System.nanoTime();
    Duration ownCpu = work.call();
    var cost =
        new Cost(
            Duration.ofNanos(System.nanoTime() - began), cpuOf(written).minus(cpuBefore), ownCpu);
    List<String> differences = check.call();
    if (!differences.isEmpty()) {
      throw new IllegalStateException("The two sides differ: " + differences);
    }
    return cost;
  }

  static Duration ownCpu() {
    return ProcessHandle.current().info().totalCpuDuration().orElseThrow();
  }

  private static Duration cpuOf(Cluster side) {
    return side.processes()
        .flatMap(server -> server.info().totalCpuDuration().stream())
        .reduce(Duration.ZERO, Duration::plus);
  }

  /** Insert commands of 1,000 documents, already encoded. */
  static List<RawBsonDocument> batches(List<RawBsonDocument> documents) {
    return batches(COLLECTION, documents);
  }

  /** Fewer to a command, where they are large. */
  static List<RawBsonDocument> batches(String collection, List<? extends BsonDocument> documents) {
    return documents.stream()
        .gather(
            Gatherers.windowFixed(
                Math.clamp((4 << 20) / Wire.encode(documents.getFirst()).remaining(), 1, 1000)))
        .map(batch ->
            BsonDocument.parse("{insert: '%s', writeConcern: {w: 1}}".formatted(collection))
                .append("ordered", BsonBoolean.FALSE)
                .append("documents", new BsonArray(batch)))
        .map(command -> new RawBsonDocument(command, new BsonDocumentCodec()))
        .toList();
  }

  /** Makes changes on the source, each as an oplog entry of its own, and dumps those entries. */
  Path dumpOplogOf(Runnable changes) throws IOException {
    BsonTimestamp before = source.newestOplogEntry();
    Object usual = source.admin("{setParameter: 1, internalInsertMaxBatchSize: 1}").get("was");
    changes.run();
    source.admin("{setParameter: 1, internalInsertMaxBatchSize: " + usual + "}");
    return dumpOplog(before, source.newestOplogEntry());
  }

  Path dumpOplog(BsonTimestamp after, BsonTimestamp through) throws IOException {
    Path dump = Files.createTempDirectory(directory, "oplog");
    try (var file =
        FileChannel.open(
            dump.resolve("oplog.bson"), StandardOpenOption.CREATE, StandardOpenOption.WRITE)) {
      for (RawBsonDocument entry :
          source
              .oplog()
              .find(
                  new Document("ts", new Document("$gt", after).append("$lte", through)),
                  RawBsonDocument.class)) {
        if (!entry.getString("ns").getValue().startsWith("config.")) {
          file.write(entry.getByteBuffer().asNIO());
        }
      }
    }
    return dump;
  }

  /** Inserts the batches in parallel, then builds the indexes with one command. */
  static void load(Cluster side, List<RawBsonDocument> batches, int threads) throws Exception {
    insert(side, batches, threads);
    database(side).runCommand(Workload.INDEXES);
  }

  /** The same, with a command for each index, all at once. */
  static void loadWithBuildsApart(Cluster side, List<RawBsonDocument> batches, int threads)
      throws Exception {
    insert(side, batches, threads);
    List<BsonDocument> builds =
        Workload.INDEXES.getArray("indexes").stream()
            .map(index -> Workload.INDEXES.clone().append("indexes", new BsonArray(List.of(index))))
            .toList();
    runAll(side, builds, builds.size());
  }

  private static void insert(Cluster side, List<RawBsonDocument> batches, int threads)
      throws Exception {
    database(side).createCollection(COLLECTION);
    runAll(side, batches, threads);
  }

  /** So that a ceiling, too, ends with its writes safe. */
  static Duration awaitMajority(Cluster side) {
    side.client
        .getDatabase("noise")
        .getCollection("c")
        .withWriteConcern(WriteConcern.MAJORITY)
        .insertOne(new Document());
    return Duration.ZERO;
  }

  /** Does the work while the source serves its documents once, as it must for any tool. */
  Duration besideReads(Callable<Duration> work) throws Exception {
    return beside(
        database(source).getCollection(COLLECTION, RawBsonDocument.class).find().batchSize(1000),
        work);
  }

  /** The same for the source's oplog, after this entry. */
  Duration besideOplog(BsonTimestamp after, Callable<Duration> work) throws Exception {
    return beside(
        source.oplog().find(new Document("ts", new Document("$gt", after)), RawBsonDocument.class),
        work);
  }

  private static Duration beside(Iterable<?> read, Callable<Duration> work) throws Exception {
    try (var reader = Executors.newSingleThreadExecutor()) {
      Future<?> reads = reader.submit(() -> read.forEach(_ -> {}));
      Duration cpu = work.call();
      reads.get();
      return cpu;
    }
  }

  static void runAll(Cluster side, List<? extends BsonDocument> commands, int threads)
      throws Exception {
    try (var pool = Executors.newFixedThreadPool(threads)) {
      var sent = new ArrayList<Future<?>>();
      commands.forEach(command -> sent.add(pool.submit(() -> database(side).runCommand(command))));
      for (Future<?> reply : sent) {
        reply.get();
      }
    }
  }

  @Override
  public void close() {
    source.close();
    target.close();
    Cluster.deleteTree(directory);
  }
}
