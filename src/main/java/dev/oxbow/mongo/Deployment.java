package dev.oxbow.mongo;

import com.mongodb.ClientSessionOptions;
import com.mongodb.ConnectionString;
import com.mongodb.MongoClientSettings;
import com.mongodb.MongoCompressor;
import com.mongodb.MongoException;
import com.mongodb.MongoIncompatibleDriverException;
import com.mongodb.ReadPreference;
import com.mongodb.client.ClientSession;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.connection.ClusterConnectionMode;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.bson.Key;
import dev.oxbow.failure.NeedsOlderDriver;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.bson.RawBsonDocument;
import org.jspecify.annotations.Nullable;

/**
 * Runs raw commands on a deployment's primary, or on the member that a source's read preference
 * names. Every failure comes back as a {@link ServerError}.
 */
public final class Deployment implements AutoCloseable {
  public static final Doc MAJORITY = Doc.json("{w: 'majority'}");
  public static final Doc ONE_MEMBER = Doc.json("{w: 1}");

  private static final Doc HELLO = Doc.json("{isMaster: 1}");
  private static final Set<String> BLOCKED_BY_A_FENCE =
      Set.of(
          "insert",
          "update",
          "delete",
          "bulkWrite",
          "findAndModify",
          "create",
          "createIndexes",
          "collMod",
          "drop",
          "dropIndexes",
          "dropDatabase",
          "renameCollection");
  private static final Duration DISTANT = Duration.ofMillis(30);
  private static final Duration FIND_SERVER_WITHIN = Duration.ofSeconds(5);
  private static final Duration STALLED_AFTER = Duration.ofSeconds(5);

  private record Call(String command, long startedNanos) {}

  private final Endpoint endpoint;
  private final MongoClient client;
  private final ReadPreference readPreference;
  private final AtomicLong latestOperation = new AtomicLong();
  private volatile @Nullable Server server;
  private volatile boolean passesFence;
  private volatile @Nullable Capabilities capabilities;
  private final Map<Thread, Call> calls = new ConcurrentHashMap<>();

  private Deployment(Endpoint endpoint, boolean discoverMembers, boolean distant) {
    this.endpoint = endpoint;
    ConnectionString uri = endpoint.connectionString();
    readPreference =
        endpoint.side() == Side.SOURCE
            ? Objects.requireNonNullElse(uri.getReadPreference(), ReadPreference.primary())
            : ReadPreference.primary();
    var settings =
        MongoClientSettings.builder()
            .applicationName("oxbow")
            .applyToClusterSettings(cluster ->
                cluster.serverSelectionTimeout(
                    FIND_SERVER_WITHIN.toMillis(), TimeUnit.MILLISECONDS))
            .applyConnectionString(uri)
            .readPreference(ReadPreference.primary())
            .applyToClusterSettings(cluster -> cluster.serverSelector(new StickySelector()))
            // Strings copied from an application often carry limits that an index build or a tail
            // would exceed.
            .applyToSocketSettings(socket -> socket.readTimeout(0, TimeUnit.SECONDS))
            .applyToConnectionPoolSettings(pool -> pool.maxSize(0));
    if (uri.getCompressorList() != null) {
      settings.compressorList(
          uri.getCompressorList().stream()
              .filter(compressor -> !compressor.getName().equals("snappy"))
              .toList());
    }
    if (distant) {
      settings.compressorList(List.of(MongoCompressor.createZstdCompressor()));
    }
    Tls.contextOf(endpoint::option, "--" + endpoint.side())
        .ifPresent(context ->
            settings.applyToSslSettings(
                ssl -> ssl.enabled(!Boolean.FALSE.equals(uri.getSslEnabled())).context(context)));
    if (discoverMembers) {
      settings.applyToClusterSettings(cluster -> cluster.mode(ClusterConnectionMode.MULTIPLE));
    }
    client = MongoClients.create(settings.build());
  }

  /**
   * Connects, and fails if no server answers. Given one host, the driver would stay with it through
   * an election; so if that host is a member under its own name, and not a tunnel, the whole set is
   * used.
   */
  public static Deployment connect(Endpoint endpoint) {
    var first = new Deployment(endpoint, false, false);
    boolean pinnedByAccident;
    boolean distant;
    try {
      ConnectionString uri = endpoint.connectionString();
      List<String> members = first.helloFromAnyMember().strings("hosts");
      pinnedByAccident =
          uri.isDirectConnection() == null
              && first.client.getClusterDescription().getConnectionMode()
                  == ClusterConnectionMode.SINGLE
              && members.size() > 1
              && members.contains(uri.getHosts().getFirst());
      distant = endpoint.option("compressors").isEmpty() && first.isDistant();
      if (!pinnedByAccident && !distant) {
        return first;
      }
    } catch (RuntimeException failed) {
      first.close();
      throw failed;
    }
    first.close();
    return new Deployment(endpoint, pinnedByAccident, distant);
  }

  /**
   * Compression pays where a link is long, and so most likely thin. Nearby it only costs the
   * servers time.
   */
  private boolean isDistant() {
    for (int attempt = 0; attempt < 2; attempt++) {
      long asked = System.nanoTime();
      var _ = helloFromAnyMember();
      if (System.nanoTime() - asked < DISTANT.toNanos()) {
        return false;
      }
    }
    return true;
  }

  /** A read concern that shows nothing older than this time. */
  public static Doc readAfter(String level, long timestamp) {
    return Doc.builder().put("level", level).putTimestamp("afterClusterTime", timestamp).build();
  }

  /** A read concern that shows exactly this time. */
  public static Doc readAt(long timestamp) {
    return Doc.builder().put("level", "snapshot").putTimestamp("atClusterTime", timestamp).build();
  }

  /**
   * The election that made the member which sent this reply primary. A rollback always comes with a
   * new one.
   */
  public static Key termOf(Doc reply) {
    return reply.get("electionId").asKey();
  }

  public Endpoint endpoint() {
    return endpoint;
  }

  public Side side() {
    return endpoint.side();
  }

  /** As it was when the deployment was last identified. */
  public Server server() {
    Server known = server;
    return known != null ? known : recognize();
  }

  Server recognize() {
    Doc hello = hello();
    Capabilities known = capabilities;
    if (known == null) {
      known = Probe.of(this, hello);
      capabilities = known;
    }
    Server now = Server.of(side(), hello, readPreference.isSecondaryOk(), known);
    server = now;
    return now;
  }

  Dialect dialect() {
    return new Dialect(Objects.requireNonNullElse(capabilities, Capabilities.ALL), endpoint);
  }

  /** By its own clock, if it shows that. */
  public Instant now() {
    Field time = hello().find("localTime");
    return time == null ? Instant.now() : Instant.ofEpochMilli(time.asLong());
  }

  /**
   * With no access control there is no role to exempt Oxbow from its own fence. Its writes can then
   * say so themselves, by the argument that a router uses. That is not a documented one, so callers
   * try it first.
   */
  public void passFence(boolean passes) {
    passesFence = passes;
  }

  /** The latest time that a reply has shown, whichever member sent it. */
  public long latestOperation() {
    return latestOperation.get();
  }

  /** Runs a command that a source's secondary would refuse. */
  public Doc runOnPrimary(String database, Doc command) {
    return send(null, ReadPreference.primary(), database, command);
  }

  public Doc hello() {
    return run("admin", HELLO);
  }

  Doc helloFromAnyMember() {
    return watched(
        "hello",
        () ->
            Doc.of(
                client
                    .getDatabase("admin")
                    .runCommand(
                        HELLO.toBson(), ReadPreference.primaryPreferred(), RawBsonDocument.class)));
  }

  public Session openSession() {
    return new Session(
        this,
        client.startSession(ClientSessionOptions.builder().causallyConsistent(false).build()));
  }

  public Doc run(String database, Doc command) {
    return run(null, database, command);
  }

  Doc run(@Nullable ClientSession session, String database, Doc command) {
    String name = command.first().name();
    Doc reply = send(session, readPreference, database, command);
    for (Doc error : reply.docs("writeErrors")) {
      throw ServerError.of(side(), name, error);
    }
    return reply;
  }

  /** Like {@link #run}, but the reply's write errors are left to the caller. */
  public Doc attempt(String database, Doc write) {
    return send(null, readPreference, database, write);
  }

  private Doc send(
      @Nullable ClientSession session, ReadPreference where, String database, Doc command) {
    int mostBytes = Objects.requireNonNullElse(capabilities, Capabilities.ALL).documentBytes();
    return watched(
        command.first().name(),
        () ->
            dialect()
                .send(
                    database,
                    command,
                    (place, fitted) ->
                        new Pacer(mostBytes, part -> sendAsItIs(session, where, place, part))
                            .send(fitted)));
  }

  private Doc sendAsItIs(
      @Nullable ClientSession session, ReadPreference where, String database, Doc given) {
    String name = given.first().name();
    Doc command =
        passesFence && BLOCKED_BY_A_FENCE.contains(name)
            ? given.without().put("mayBypassWriteBlocking", true).build()
            : given;
    Doc reply =
        translated(
            name,
            () -> {
              var on = client.getDatabase(database);
              return Doc.of(
                  session == null
                      ? on.runCommand(command.toBson(), where, RawBsonDocument.class)
                      : on.runCommand(session, command.toBson(), where, RawBsonDocument.class));
            });
    Field time = reply.find("operationTime");
    if (time != null) {
      latestOperation.accumulateAndGet(time.asLong(), Math::max);
    }
    Field unconfirmed = reply.find("writeConcernError");
    if (unconfirmed != null) {
      throw ServerError.of(side(), name, unconfirmed.asDoc());
    }
    return reply;
  }

  /**
   * Runs a command that returns a cursor, and hands over every document. Each is valid only as a
   * slice of its reply.
   */
  public void forEach(String database, Doc command, Consumer<Doc> action) {
    try (Session session = openSession();
        Cursor cursor = session.open(database, command)) {
      while (!cursor.isExhausted()) {
        cursor.next().forEach(action);
      }
    }
  }

  /** All the documents of a small result. */
  public List<Doc> list(String database, Doc command) {
    var documents = new ArrayList<Doc>();
    forEach(database, command, documents::add);
    return documents;
  }

  /** The first document of a {@code find} with a limit of one. */
  public Optional<Doc> findOne(String database, Doc find) {
    Doc once = find.without().put("limit", 1).put("singleBatch", true).build();
    return run(database, once).child("cursor").docs("firstBatch").stream().findFirst();
  }

  <T> T watched(String command, Supplier<T> call) {
    calls.put(Thread.currentThread(), new Call(command, System.nanoTime()));
    try {
      return translated(command, call);
    } finally {
      calls.remove(Thread.currentThread());
    }
  }

  private <T> T translated(String command, Supplier<T> call) {
    try {
      return call.get();
    } catch (MongoIncompatibleDriverException _) {
      throw new NeedsOlderDriver(
          "The "
              + side()
              + " ("
              + endpoint.hosts()
              + ") runs a MongoDB older than 3.6. Upgrade it to 3.6 first.");
    } catch (MongoException failed) {
      throw ServerError.of(side(), command, failed);
    }
  }

  /**
   * Names the command that has gone unanswered the longest, if that is long enough to call a stall.
   */
  public Optional<String> stall() {
    long now = System.nanoTime();
    return calls.values().stream()
        .filter(call ->
            !call.command.equals("createIndexes")
                && now - call.startedNanos > STALLED_AFTER.toNanos())
        .min(Comparator.comparingLong(Call::startedNanos))
        .map(call ->
            "the "
                + side()
                + ", which has not answered "
                + call.command
                + " for "
                + Duration.ofNanos(now - call.startedNanos).toSeconds()
                + " s");
  }

  @Override
  public void close() {
    client.close();
  }
}
