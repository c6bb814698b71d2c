package dev.oxbow.testing;

import static org.awaitility.Awaitility.await;

import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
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
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import javax.net.ssl.SSLContext;
import org.bson.BsonDocument;
import org.bson.BsonTimestamp;
import org.bson.Document;

/** A real deployment for tests, with a client of its own. */
public final class Cluster implements AutoCloseable {
  private static final Map<String, Cluster> SHARED = new HashMap<>();

  public static final String VERSION = System.getProperty("mongodb.version", "8.0");

  private static Cluster sharedSource;
  private static Cluster sharedTarget;

  public final LocalReplicaSet set;
  public final MongoClient client;
  private final Path directory;

  private final String uri;
  private final List<AutoCloseable> parts;

  /**
   * @param set its servers; for a sharded cluster, the config servers
   * @param parts what else is to be closed with it
   */
  Cluster(LocalReplicaSet set, String uri, List<AutoCloseable> parts, Path directory) {
    this(set, uri, MongoClients.create(uri + "&serverSelectionTimeoutMS=90000"), parts, directory);
  }

  private Cluster(
      LocalReplicaSet set,
      String uri,
      MongoClient client,
      List<AutoCloseable> parts,
      Path directory) {
    this.set = set;
    this.uri = uri;
    this.parts = parts;
    this.directory = directory;
    this.client = client;
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  /** A one-member replica set that the tests of one run share. */
  public static synchronized Cluster of(String version) throws Exception {
    if (!SHARED.containsKey(version)) {
      SHARED.put(version, launch("v" + version.replace(".", ""), version, 1).initiate());
    }
    return SHARED.get(version);
  }

  /** Idle servers take their share of the processor from later tests. */
  public static synchronized void closeVersions() {
    SHARED.values().forEach(Cluster::close);
    SHARED.clear();
  }

  public static Cluster standalone(String version) throws Exception {
    Path directory = Files.createTempDirectory("oxbow-test");
    var server =
        new LocalServer(
            Programs.mongod(version), directory, List.of("--setParameter", "enableTestCommands=1"));
    server.awaitListening();
    return new Cluster(
        new LocalReplicaSet("alone", List.of(server)),
        "mongodb://" + server.address() + "/?directConnection=true",
        List.of(),
        directory);
  }

  /** Not yet initiated, so that several can come up at once. */
  public static Cluster launch(String name, String version, int members, String... options)
      throws IOException, InterruptedException {
    var all = new ArrayList<>(List.of("--setParameter", "enableTestCommands=1"));
    all.addAll(List.of("--wiredTigerCacheSizeGB", "2"));
    all.addAll(List.of(options));
    Path directory = Files.createTempDirectory("oxbow-test");
    LocalReplicaSet set =
        LocalReplicaSet.launch(Programs.mongod(version), directory, name, members, all);
    return new Cluster(set, set.uri(), List.of(), directory);
  }

  public static Cluster start(String name, int members, String... options) throws Exception {
    return launch(name, VERSION, members, options).initiate();
  }

  /** The same servers, through TLS and a login such as "user:password". */
  public Cluster over(SSLContext tls, String login) {
    return new Cluster(set, uri, connect(tls, login, "admin"), List.of(this), directory);
  }

  public MongoClient connect(SSLContext tls, String login, String database) {
    var address =
        new ConnectionString(uri.replace("://", "://" + login + "@") + "&authSource=" + database);
    return MongoClients.create(
        MongoClientSettings.builder()
            .applyConnectionString(address)
            .applyToSslSettings(ssl -> ssl.enabled(true).context(tls))
            .build());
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
    return uri;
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

  /** Those of its members, and of its shards and router if it has them. */
  public Stream<ProcessHandle> processes() {
    return Stream.concat(
            set.members().stream().map(LocalServer::process),
            parts.stream()
                .flatMap(part ->
                    switch (part) {
                      case Cluster inner -> inner.processes();
                      case Sharded.Router(Process router) -> Stream.of(router.toHandle());
                      default -> Stream.empty();
                    }))
        .distinct();
  }

  public MongoCollection<BsonDocument> oplog() {
    return client.getDatabase("local").getCollection("oplog.rs", BsonDocument.class);
  }

  public BsonTimestamp newestOplogEntry() {
    return oplog().find().sort(new Document("$natural", -1)).first().getTimestamp("ts");
  }

  /** Writes to a database of no concern until a small oplog has nothing of what it has now. */
  public void rollOplog() {
    BsonTimestamp newest = newestOplogEntry();
    var noise = client.getDatabase("noise").getCollection("c");
    await()
        .atMost(Duration.ofMinutes(2))
        .pollInterval(Duration.ofMillis(150))
        .until(() -> {
          noise.insertOne(new Document("pad", "x".repeat(300_000)));
          return oplog().find(new Document("ts", new Document("$lte", newest))).first() == null;
        });
  }

  /** Turns on one of the server's own fail points, until the result is closed. */
  public FailPoint failPoint(String name, String mode, String data) {
    long before =
        admin("{configureFailPoint: '%s', mode: %s, data: %s}".formatted(name, mode, data))
            .get("count", Number.class)
            .longValue();
    return new FailPoint(name, before);
  }

  /** Closes Oxbow's connections at every command, as a cut link does. */
  public FailPoint cutOffOxbow() {
    return failPoint(
        "failCommand",
        "'alwaysOn'",
        "{failCommands: ['find', 'getMore', 'aggregate', 'insert', 'update', 'delete',"
            + " 'commitTransaction', 'isMaster'], appName: 'oxbow', closeConnection: true}");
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
    for (AutoCloseable part : parts) {
      try {
        part.close();
      } catch (Exception failed) {
        throw new IllegalStateException(failed);
      }
    }
    set.close();
    deleteTree(directory);
  }
}
