package dev.oxbow.faults;

import com.mongodb.MongoException;
import com.mongodb.WriteConcern;
import dev.oxbow.local.LocalServer;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Members;
import dev.oxbow.testing.Oxbow;
import dev.oxbow.testing.Sharded;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Random;
import java.util.SequencedMap;
import org.bson.Document;
import org.bson.types.ObjectId;

/** Two deployments, and the faults that can be brought on them. */
final class Arena implements AutoCloseable {
  /** Returns once it has been brought about, and says whether it could be. */
  interface Fault {
    boolean strike(Subject subject, Random random) throws Exception;
  }

  static final String ROLL = "roll the oplog while Oxbow is away";
  static final String FULL_TARGET = "fill the target's disk";
  static final List<String> NAMES = List.of("single", "sets", "from-shards", "to-shards");

  private static final String COMMANDS =
      "['find', 'getMore', 'aggregate', 'insert', 'update', 'delete', 'commitTransaction',"
          + " 'findAndModify']";

  final SequencedMap<String, Fault> faults = new LinkedHashMap<>();
  final boolean sharded;
  final boolean toShards;
  final Cluster from;
  final Cluster to;
  String sourceUri;
  String targetUri;
  private final List<AutoCloseable> parts = new ArrayList<>();
  private final boolean fillsDisk;

  Arena(String name) throws Exception {
    sharded = name.equals("from-shards");
    toShards = name.equals("to-shards");
    fillsDisk = name.equals("single") && shell("test $(id -u) = 0");
    int members = name.equals("sets") ? 3 : 1;
    Sharded cluster = sharded || toShards ? Sharded.start(Cluster.VERSION, 2) : null;
    to = toShards ? cluster.cluster() : Cluster.start("target", members, "--oplogSize", "500");
    from =
        sharded
            ? cluster.cluster()
            : members == 1
                ? Cluster.start("source", 1, "--oplogSize", "10", "--syncdelay", "1")
                : Cluster.start("source", 3, "--oplogSize", "500");
    parts.addAll(List.of(from, to));
    sourceUri = from.uri();
    targetUri = to.uri();

    add("kill Oxbow", (subject, _) -> subject.kill());
    add(
        "suspend Oxbow",
        (subject, random) -> {
          Oxbow.Running running = subject.running();
          running.signal("STOP");
          // Sometimes for longer than its lease.
          Thread.sleep(random.nextInt(8) == 0 ? Duration.ofSeconds(11) : brief(random));
          running.signal("CONT");
        });
    if (members == 3) {
      addElections("source", from);
      addElections("target", to);
      return;
    }
    sourceUri = addLink("source", sourceUri.replaceAll("mongodb://|/.*", "")).uri();
    Link link = addLink("target", to.uri().replaceAll("mongodb://|/.*", ""));
    targetUri = link.uri();
    faults.put(
        "lose the reply to a commit", (_, random) -> link.loseCommitReplies(1 + random.nextInt(3)));
    if (!toShards) {
      add("kill the target", (_, _) -> restart(to));
    }
    if (cluster != null) {
      add("kill a shard", (_, random) -> restart(cluster.shards().get(random.nextInt(2))));
      faults.put(
          "move a chunk",
          (subject, random) ->
              attempt(() ->
                  cluster
                      .cluster()
                      .admin(
                          "{moveChunk: '%s.spread', find: {u: %d}, to: 's%d'}"
                              .formatted(subject.name, random.nextInt(2500), random.nextInt(2)))));
    } else {
      add("kill the source", (_, _) -> restart(from));
      add(
          ROLL,
          (subject, _) -> {
            subject.kill();
            from.rollOplog();
          });
    }
    if (fillsDisk) {
      add(
          "fill Oxbow's disk",
          (subject, random) -> {
            Path ballast = subject.oxbow.home.resolve("jobs/ballast");
            var _ = shell("cat /dev/zero >" + ballast);
            Thread.sleep(brief(random).plusSeconds(1));
            Files.delete(ballast);
          });
      addFullTarget();
    }
  }

  /** A server stops when a checkpoint finds no room, and is started again once there is some. */
  private void addFullTarget() throws Exception {
    Path data = to.member().directory().resolve("data");
    to.member().close();
    if (!shell(
        "cd %s && mv data was && mkdir data && mount -t tmpfs -o size=1500m tmpfs data && cp -a was/. data"
            .formatted(data.getParent()))) {
      throw new IllegalStateException("A file system for " + data + " could not be mounted.");
    }
    parts.addFirst(() -> {
      to.member().close();
      var _ = shell("umount " + data);
    });
    restart(to);
    faults.put(
        FULL_TARGET,
        (_, random) -> {
          var _ = shell("cat /dev/zero >" + data.resolve("ballast"));
          Thread.sleep(brief(random));
          boolean failed = !attempt(() -> Members.on(to.member(), "{fsync: 1}"));
          Files.delete(data.resolve("ballast"));
          restart(to);
          return failed;
        });
  }

  private interface Sure {
    void strike(Subject subject, Random random) throws Exception;
  }

  private void add(String name, Sure fault) {
    faults.put(
        name,
        (subject, random) -> {
          fault.strike(subject, random);
          return true;
        });
  }

  private static Duration brief(Random random) {
    return Duration.ofMillis(200 + random.nextInt(2000));
  }

  private static boolean attempt(Runnable command) {
    try {
      command.run();
      return true;
    } catch (MongoException _) {
      return false;
    }
  }

  private static void restart(Cluster side) throws Exception {
    side.member().close();
    side.member().restart();
    side.awaitPrimary();
  }

  private Link addLink(String side, String address) throws IOException {
    var link = new Link(address);
    parts.add(link);
    add("cut the link to the " + side, (_, random) -> link.cut(brief(random)));
    add("stall the link to the " + side, (_, random) -> link.stall(brief(random).multipliedBy(2)));
    return link;
  }

  /**
   * A proxy would be passed by, as members name each other. So their own fail points cut and stall.
   */
  private void addElections(String side, Cluster set) {
    var members = new Members(set);
    Document config = set.admin("{replSetGetConfig: 1}").get("config", Document.class);
    config
        .get("settings", Document.class)
        .append("electionTimeoutMillis", 4000)
        .append("heartbeatIntervalMillis", 1000);
    members.awaitAll();
    config.remove("term");
    set.client
        .getDatabase("admin")
        .runCommand(
            new Document("replSetReconfig", config.append("version", 100)).append("force", true));

    faults.put(
        "step down the " + side + "'s primary",
        (_, _) -> attempt(() -> set.admin("{replSetStepDown: 5, secondaryCatchUpPeriodSecs: 4}")));
    add(
        "kill the " + side + "'s primary",
        (_, _) -> {
          members.awaitAll();
          LocalServer primary = members.primary();
          members.failOver(primary, List.of());
        });
    faults.put(
        "roll back the " + side,
        (_, _) -> {
          members.awaitAll();
          LocalServer primary = members.primary();
          List<LocalServer> others = members.stopReplication(primary);
          // So that there is something to roll back, whatever else is written meanwhile.
          var doomed = new Document("_id", new ObjectId());
          var noise = set.client.getDatabase("noise").getCollection("c");
          boolean written =
              attempt(
                  () -> noise.withWriteConcern(WriteConcern.JOURNALED.withW(1)).insertOne(doomed));
          Thread.sleep(1000);
          members.failOver(primary, others);
          return written && noise.countDocuments(doomed) == 0;
        });
    failCommands("cut the link to the " + side, members, COMMANDS + ", closeConnection: true");
    failCommands(
        "stall the link to the " + side,
        members,
        COMMANDS + ", blockConnection: true, blockTimeMS: 3000");
    if (set.equals(to)) {
      failCommands(
          "leave a commit in doubt",
          members,
          "['commitTransaction'], writeConcernError: {code: 91, errmsg: 'shutting down'}");
    }
  }

  private void failCommands(String name, Members members, String what) {
    faults.put(
        name,
        (_, random) -> {
          LocalServer primary = members.primary();
          Object before =
              Members.on(
                      primary,
                      "{configureFailPoint: 'failCommand', mode: 'alwaysOn', data: {appName:"
                          + " 'oxbow', failCommands: "
                          + what
                          + "}}")
                  .get("count");
          Thread.sleep(brief(random));
          return !before.equals(
              Members.on(primary, "{configureFailPoint: 'failCommand', mode: 'off'}").get("count"));
        });
  }

  /** Gives the job a small disk of its own, which takes root. */
  AutoCloseable prepareDisk(Subject subject) throws Exception {
    Path jobs = Files.createDirectories(subject.oxbow.home.resolve("jobs"));
    if (fillsDisk && !shell("mount -t tmpfs -o size=200m tmpfs " + jobs)) {
      throw new IllegalStateException("A file system for " + jobs + " could not be mounted.");
    }
    return () -> {
      subject.kill();
      var _ = fillsDisk && shell("umount " + jobs);
    };
  }

  private static boolean shell(String line) throws Exception {
    return new ProcessBuilder("sh", "-c", line)
            .redirectError(ProcessBuilder.Redirect.DISCARD)
            .start()
            .waitFor()
        == 0;
  }

  @Override
  public void close() throws Exception {
    for (AutoCloseable part : parts) {
      part.close();
    }
  }
}
