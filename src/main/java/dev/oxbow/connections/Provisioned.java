package dev.oxbow.connections;

import dev.oxbow.bson.Doc;
import dev.oxbow.failure.Refusal;
import dev.oxbow.local.Programs;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Side;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * A {@code local:DIR} address: a one-member replica set on loopback, with a password, in a
 * directory of its own. Its process outlives Oxbow's, and is started again whenever the address is
 * used.
 */
public record Provisioned(Path directory, @Nullable String version) {
  public static final List<String> VERSIONS = List.of("8.3", "8.0", "7.0", "6.0", "5.0", "4.2");
  public static final String USUAL_VERSION = Programs.USUAL_VERSION;

  private static final Pattern ADDRESS = Pattern.compile("(?is)local:(.+?)(?:\\?version=(.*))?");
  private static final String HOST = "127.0.0.1";
  private static final String SET = "local";

  /** Not "admin", which would stand in the way of the source's user of that name. */
  private static final String USER = "owner";

  private static final Duration PRIMARY_WITHIN = Duration.ofMinutes(2);

  public Provisioned {
    if (version != null && !VERSIONS.contains(version)) {
      throw new Refusal(
          "Oxbow cannot provision MongoDB "
              + version
              + ". Choose one of "
              + String.join(", ", VERSIONS)
              + ".");
    }
  }

  public static Optional<Provisioned> parse(String typed) {
    Matcher parts = ADDRESS.matcher(typed.strip());
    return parts.matches()
        ? Optional.of(
            new Provisioned(
                Path.of(
                        parts
                            .group(1)
                            .replaceFirst(
                                "^~(?=/)",
                                Matcher.quoteReplacement(System.getProperty("user.home"))))
                    .toAbsolutePath()
                    .normalize(),
                parts.group(2)))
        : Optional.empty();
  }

  /** The file with its whole connection string, for the operator. */
  public Path connectionFile() {
    return directory.resolve("connection");
  }

  public boolean exists() {
    return Files.exists(connectionFile());
  }

  String uri() throws IOException {
    return Files.readString(connectionFile()).strip();
  }

  /**
   * Makes it if it is new, and starts it if it is not running. Returns its connection string. It is
   * safe to repeat.
   */
  String start() throws IOException, InterruptedException {
    if (!exists()) {
      create();
    }
    String installed = Files.readString(directory.resolve("version")).strip();
    if (version != null && !version.equals(installed)) {
      throw new Refusal(
          directory
              + " holds MongoDB "
              + installed
              + ". Leave the version out, or name another directory.");
    }
    URI address = URI.create(uri());
    if (!isListening(address.getPort())) {
      launch(installed, address.getPort());
    }
    if (!Files.exists(directory.resolve("ready"))) {
      initiate(address);
      Files.createFile(directory.resolve("ready"));
    }
    return uri();
  }

  private void create() throws IOException {
    if (Files.exists(directory)) {
      try (Stream<Path> files = Files.list(directory)) {
        if (files.anyMatch(
            file -> !Set.of("version", "key").contains(file.getFileName().toString()))) {
          throw new Refusal(
              directory + " holds other files. Give local: a directory that is empty or new.");
        }
      }
    }
    PrivateFiles.replace(
        directory.resolve("version"),
        Objects.requireNonNullElse(version, USUAL_VERSION).getBytes(StandardCharsets.UTF_8));
    var _ = PrivateFiles.secretIn(directory.resolve("key"));
    try (var free = new ServerSocket(0, 1, InetAddress.ofLiteral(HOST))) {
      PrivateFiles.replace(
          connectionFile(),
          ("mongodb://"
                  + USER
                  + ":"
                  + PrivateFiles.newSecret()
                  + "@"
                  + HOST
                  + ":"
                  + free.getLocalPort()
                  + "/?replicaSet="
                  + SET
                  + "\n")
              .getBytes(StandardCharsets.UTF_8));
    }
  }

  private static boolean isListening(int port) {
    try (var _ = new Socket(InetAddress.ofLiteral(HOST), port)) {
      return true;
    } catch (IOException _) {
      return false;
    }
  }

  private void launch(String installed, int port) throws IOException, InterruptedException {
    Path log = directory.resolve("mongod.log");
    List<String> options =
        List.of(
            "--fork",
            "--bind_ip",
            HOST,
            "--port",
            Integer.toString(port),
            "--nounixsocket",
            "--replSet",
            SET,
            "--dbpath",
            Files.createDirectories(directory.resolve("data")).toString(),
            "--keyFile",
            directory.resolve("key").toString(),
            "--pidfilepath",
            directory.resolve("mongod.pid").toString(),
            "--logpath",
            log.toString(),
            "--logappend");
    ProcessBuilder mongod =
        Programs.mongod(installed)
            .with(options)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    mongod.environment().keySet().removeIf(name -> name.startsWith("OXBOW_"));
    if (mongod.start().waitFor() != 0) {
      throw new Refusal("mongod did not start. See " + log + ", put that right, and try again.");
    }
  }

  /** Until it has a user, a server lets a client on loopback do just these two things. */
  private void initiate(URI address) throws InterruptedException {
    Doc members = Doc.builder().put("_id", 0).put("host", HOST + ":" + address.getPort()).build();
    try (Deployment server =
        Deployment.connect(
            Endpoint.parse(
                Side.TARGET,
                "mongodb://"
                    + HOST
                    + ":"
                    + address.getPort()
                    + "/?directConnection=true&serverSelectionTimeoutMS=60000"))) {
      if (!server.hello().has("setName")) {
        server.run(
            "admin",
            Doc.builder()
                .begin("replSetInitiate")
                .put("_id", SET)
                .putDocs("members", List.of(members))
                .build());
      }
      for (long deadline = System.nanoTime() + PRIMARY_WITHIN.toNanos();
          !server.hello().isTrue("ismaster") && deadline - System.nanoTime() > 0; ) {
        Thread.sleep(100);
      }
      server.run(
          "admin",
          Doc.builder()
              .put("createUser", USER)
              .put("pwd", address.getUserInfo().substring(USER.length() + 1))
              .putStrings("roles", List.of("root"))
              .build());
    } catch (ServerError failed) {
      // An interrupted attempt has made the user already.
      if (failed.code() != ServerError.UNAUTHORIZED) {
        throw new Refusal(failed.withNextStep());
      }
    }
  }

  @Override
  public String toString() {
    return "local:" + directory;
  }
}
