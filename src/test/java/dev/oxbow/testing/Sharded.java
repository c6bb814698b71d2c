package dev.oxbow.testing;

import dev.oxbow.local.Programs;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;

/** A real sharded cluster: a router, one config server, and shards of one member each. */
public record Sharded(Cluster cluster, List<Cluster> shards) implements AutoCloseable {
  record Router(Process process) implements AutoCloseable {
    @Override
    public void close() {
      process.destroyForcibly().onExit().join();
    }
  }

  /** The shards are named s0, s1 and so on. */
  public static Sharded start(String version, int count) throws Exception {
    Cluster config = Cluster.launch("config", version, 1, "--configsvr");
    var shards = new ArrayList<Cluster>();
    for (int i = 0; i < count; i++) {
      shards.add(
          Cluster.launch(
              "s" + i, version, 1, "--shardsvr", "--setParameter", "orphanCleanupDelaySecs=0"));
    }
    config.initiate();
    int port;
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Path directory = Files.createTempDirectory("oxbow-test");
    var line = new ArrayList<>(Programs.mongod(version).command());
    line.set(line.size() - 1, line.getLast().replaceFirst("mongod$", "mongos"));
    line.addAll(
        List.of(
            "--bind_ip",
            "127.0.0.1",
            "--port",
            Integer.toString(port),
            "--nounixsocket",
            "--configdb",
            "config/" + config.member().address()));
    Process router =
        new ProcessBuilder(line)
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("mongos.log").toFile())
            .start();
    var parts = new ArrayList<AutoCloseable>(List.of(new Router(router), config));
    parts.addAll(shards);
    var cluster =
        new Cluster(
            config.set,
            "mongodb://127.0.0.1:" + port + "/?directConnection=false&heartbeatFrequencyMS=500",
            parts,
            directory);
    for (Cluster shard : shards) {
      shard.initiate();
      cluster.admin("{addShard: '%s/%s'}".formatted(shard.set.name(), shard.member().address()));
    }
    return new Sharded(cluster, shards);
  }

  @Override
  public void close() {
    cluster.close();
  }
}
