package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.testing.Oxbow;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.List;
import java.util.stream.Stream;
import org.bson.BsonDocument;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/**
 * A server that requires a login, with exactly the roles that docs/operations.md lists for each
 * side.
 */
class PasswordIT extends Scenario {
  private static final String PASSWORD = "Zq9@:/%,;Wv7";
  private static final String ENCODED = "Zq9%40%3A%2F%25%2C%3BWv7";

  private static String login(Cluster server, String user, String password) {
    return server.uri().replace("://", "://" + user + ":" + password + "@");
  }

  private static void createUser(MongoClient client, String name, String roles) {
    client
        .getDatabase("admin")
        .runCommand(
            json("{createUser: '%s', pwd: '%s', roles: %s}".formatted(name, PASSWORD, roles)));
  }

  @Test
  void leastRightsAreEnoughAndNoPasswordIsShownOrStored(@TempDir Path directory) throws Exception {
    Path key = Files.writeString(directory.resolve("key"), "sharedbythemembers");
    Files.setPosixFilePermissions(key, PosixFilePermissions.fromString("rw-------"));
    try (Cluster locked = Cluster.start("locked", 1, "--keyFile", key.toString())) {
      createUser(locked.client, "root", "['root']");
      try (MongoClient root = MongoClients.create(login(locked, "root", ENCODED))) {
        createUser(
            root, "reader", "['clusterMonitor', 'readAnyDatabase', {role: 'read', db: 'local'}]");
        createUser(
            root, "writer", "['clusterMonitor', 'readWriteAnyDatabase', 'dbAdminAnyDatabase']");
        createUser(root, "nobody", "[]");
        String reader = login(locked, "reader", ENCODED);
        String writer = login(locked, "writer", ENCODED);
        source()
            .runCommand(json("{create: 'c', validator: {never: true}, validationAction: 'warn'}"));
        fill(source("c"), 100, 200);
        source("c").createIndex(json("{u: 1}"));

        relay(from.uri(), login(locked, "writer", PASSWORD), "in").exits(2).says("%40");
        relay(from.uri(), login(locked, "writer", "Zq9wrong"), "in")
            .exits(2)
            .says("rejected the login");
        relay(from.uri(), login(locked, "nobody", ENCODED), "in")
            .exits(2)
            .says("not authorized", "rights");
        relay(from.uri(), reader, "in").exits(2).says("not authorized", "rights");
        for (int run = 0; run < 2; run++) {
          relay(from.uri(), writer, "in").exits(0);
          relay(reader, to.uri(), db).exits(0);
          assertThat(Checker.differences(source(), target())).isEmpty();
          source("c").updateMany(json("{}"), json("{$inc: {n: 1}}"));
          source("c").aggregate(List.of(json("{$out: 'd'}"))).toCollection();
          source().runCommand(json("{collMod: 'c', validationLevel: 'off'}"));
        }

        oxbow.run("list").exits(0).says("writer:***@");
        oxbow.run("reset", "in", "--yes").exits(2).says("keeps no password");
        assertThat(
                root.getDatabase("__oxbow")
                    .getCollection("jobs", BsonDocument.class)
                    .find()
                    .first()
                    .toJson())
            .doesNotContain("Zq9", "Wv7");
        try (Stream<Path> files = Files.walk(oxbow.home)) {
          for (Path file : files.filter(Files::isRegularFile).toList()) {
            assertThat(Files.readString(file, StandardCharsets.ISO_8859_1))
                .doesNotContain("Zq9", "Wv7");
          }
        }
        oxbow.run("reset", "in", "--yes", "--target", writer).exits(0);
      }
    }
  }

  private Oxbow.Result relay(String source, String target, String name) throws Exception {
    return oxbow.run(
        "sync",
        "--source",
        source,
        "--target",
        target,
        "--name",
        name,
        "--include",
        db,
        "--until",
        "caught-up");
  }
}
