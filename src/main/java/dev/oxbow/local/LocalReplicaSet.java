package dev.oxbow.local;

import dev.oxbow.bson.Doc;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Side;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Collectors;

/** A replica set of {@link LocalServer}s. */
public record LocalReplicaSet(String name, List<LocalServer> members) implements AutoCloseable {
  /**
   * Starts the members' processes, so that several sets can come up at once before each is
   * initiated.
   */
  public static LocalReplicaSet launch(
      Program mongod, Path directory, String name, int size, List<String> options)
      throws IOException {
    var arguments = new ArrayList<>(List.of("--replSet", name));
    arguments.addAll(options);
    var members = new ArrayList<LocalServer>();
    for (int i = 0; i < size; i++) {
      members.add(new LocalServer(mongod, directory.resolve(name + "-" + i), arguments));
    }
    return new LocalReplicaSet(name, members);
  }

  /** Returns when the set has a primary. */
  public void initiate() throws InterruptedException {
    var hosts = new ArrayList<Doc>();
    for (LocalServer member : members) {
      member.awaitListening();
      hosts.add(Doc.builder().put("_id", hosts.size()).put("host", member.address()).build());
    }
    String first =
        "mongodb://"
            + members.getFirst().address()
            + "/?directConnection=true&serverSelectionTimeoutMS=60000";
    try (Deployment server = Deployment.connect(Endpoint.parse(Side.TARGET, first))) {
      server.run(
          "admin",
          Doc.builder()
              .begin("replSetInitiate")
              .put("_id", name)
              .putDocs("members", hosts)
              .build());
      while (!hasPrimary(server.hello())) {
        Thread.sleep(100);
      }
    }
  }

  /** A new primary names itself a moment before it takes writes. */
  private static boolean hasPrimary(Doc hello) {
    return hello.isTrue("ismaster")
        || (hello.has("primary")
            && !hello.get("primary").asString().equals(hello.get("me").asString()));
  }

  public String uri() {
    return members.stream()
        .map(LocalServer::address)
        .collect(Collectors.joining(",", "mongodb://", "/?replicaSet=" + name));
  }

  @Override
  public void close() {
    members.forEach(LocalServer::close);
  }
}
