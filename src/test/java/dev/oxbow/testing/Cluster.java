package dev.oxbow.testing;

import static org.awaitility.Awaitility.await;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoCollection;
import dev.oxbow.local.LocalReplicaSet;
import dev.oxbow.local.LocalServer;
import dev.oxbow.local.Programs;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;

/** A real replica set for tests, with a client of its own. */
public final class Cluster implements AutoCloseable {
  public static final String VERSION = System.getProperty("mongodb.version", "8.0");

  private static Cluster sharedSource;
  private static Cluster sharedTarget;

  public final LocalReplicaSet set;
  public final MongoClient client;
  private final Path directory;

  private Cluster(LocalReplicaSet set, Path directory) {
    this.set = set;
    this.directory = directory;
    this.client = MongoClients.create(set.uri() + "&serverSelectionTimeoutMS=90000");
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  /** Not yet initiated, so that several can come up at once. */
  public static Cluster launch(String name, String version, int members, String... options)
      throws IOException, InterruptedException {
    var all = new ArrayList<>(List.of("--setParameter", "enableTestCommands=1"));
    all.addAll(List.of("--wiredTigerCacheSizeGB", "2"));
    all.addAll(List.of(options));
    Path directory = Files.createTempDirectory("oxbow-test");
    return new Cluster(
        LocalReplicaSet.launch(Programs.mongod(version), directory, name, members, all), directory);
  }

  public static Cluster start(String name, int members, String... options) throws Exception {
    return launch(name, VERSION, members, options).initiate();
  }

  public Cluster initiate() throws InterruptedException {
    set.initiate();
    return this;
  }

  public static synchronized Cluster source() {
    startShared();
    return sharedSource;
  }

  public static synchronized Cluster target() {
    startShared();
    return sharedTarget;
  }

  private static void startShared() {
    try {
      if (sharedSource == null) {
        sharedSource =
            launch(
                "source", System.getProperty("source.version", VERSION), 1, "--oplogSize", "8000");
        sharedTarget =
            launch(
                "target", System.getProperty("target.version", VERSION), 1, "--oplogSize", "1000");
        sharedSource.initiate();
        sharedTarget.initiate();
      }
    } catch (IOException | InterruptedException failed) {
      throw new IllegalStateException(failed);
    }
  }

  public String uri() {
    return set.uri();
  }

  public LocalServer member() {
    return set.members().getFirst();
  }

  public Document admin(String command) {
    return client.getDatabase("admin").runCommand(BsonDocument.parse(command));
  }

  public boolean isAtLeast(int major) {
    return admin("{buildInfo: 1}").getList("versionArray", Integer.class).getFirst() >= major;
  }

  public MongoCollection<BsonDocument> oplog() {
    return client.getDatabase("local").getCollection("oplog.rs", BsonDocument.class);
  }

  public BsonTimestamp newestOplogEntry() {
    return oplog().find().sort(new Document("$natural", -1)).first().getTimestamp("ts");
  }

  /** Turns on one of the server's own fail points, until the result is closed. */
  public FailPoint failPoint(String name, String mode, String data) {
    long before =
        admin("{configureFailPoint: '%s', mode: %s, data: %s}".formatted(name, mode, data))
            .get("count", Number.class)
            .longValue();
    return new FailPoint(name, before);
  }

  /** Lets some insert batches into a collection, and holds those after them. */
  public FailPoint holdInserts(String namespace, int batchesFirst) {
    return failPoint(
        "failCommand",
        "{skip: %d}".formatted(batchesFirst),
        "{failCommands: ['insert'], namespace: '%s', appName: 'oxbow', blockConnection: true, blockTimeMS: 3000}"
            .formatted(namespace));
  }

  public final class FailPoint implements AutoCloseable {
    private final String name;
    private final long enteredBefore;

    private FailPoint(String name, long enteredBefore) {
      this.name = name;
      this.enteredBefore = enteredBefore;
    }

    public void awaitHit() {
      admin(
          "{waitForFailPoint: '%s', timesEntered: %d, maxTimeMS: 90000}"
              .formatted(name, enteredBefore + 1));
    }

    @Override
    public void close() {
      admin("{configureFailPoint: '%s', mode: 'off'}".formatted(name));
    }
  }

  public void awaitPrimary() {
    await()
        .atMost(Duration.ofMinutes(2))
        .ignoreExceptions()
        .until(() -> admin("{hello: 1}").getBoolean("isWritablePrimary"));
  }

  public static void deleteTree(Path root) {
    try (Stream<Path> files = Files.exists(root) ? Files.walk(root) : Stream.empty()) {
      for (Path file : files.sorted(Comparator.reverseOrder()).toList()) {
        Files.deleteIfExists(file);
      }
    } catch (IOException failed) {
      throw new IllegalStateException(failed);
    }
  }

  @Override
  public synchronized void close() {
    client.close();
    set.close();
    deleteTree(directory);
  }
}
