package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.oxbow.testing.Broker;
import dev.oxbow.testing.Certificates;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Oxbow;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;
import org.bson.BsonBinary;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A sender, a tunnel and a receiver, each end with a home of its own. */
class TunnelIT extends Workout {
  private final Oxbow far = new Oxbow();

  @AfterEach
  void closeReceiver() {
    far.close();
  }

  private static String[] with(List<String> line, String... options) {
    return Stream.concat(line.stream(), Stream.of(options)).toArray(String[]::new);
  }

  private Oxbow.Running send(String tunnel, String... options) throws IOException {
    return oxbow.start(
        List.of(
            with(
                List.of("sync", "--source", from.uri(), "--target", tunnel, "--include", db),
                options)));
  }

  private Oxbow.Running receive(String tunnel, String... options) throws IOException {
    return far.start(
        List.of(
            with(
                List.of("receive", "--source", tunnel, "--target", to.uri(), "--name", db),
                options)));
  }

  private String directory() throws IOException {
    return "file:" + Files.createDirectories(oxbow.home.resolve("tunnel"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"file", "oxbow", "kafka"})
  void eitherEndIsKilledAndTheResultIsEqual(String kind) throws Exception {
    String tunnel =
        switch (kind) {
          case "file" -> directory();
          case "oxbow" -> "oxbow://127.0.0.1:" + Broker.freePort();
          default -> Broker.shared().topic(db);
        };
    prepare();
    byte[] noise = new byte[(16 << 20) - 100];
    new Random(1).nextBytes(noise);
    source("large").insertOne(id(1).append("noise", new BsonBinary(noise)));
    try (var _ =
        keepDoing(round -> {
          write(round);
          LockSupport.parkNanos(60_000_000);
        })) {
      var sender = send(tunnel, "--rate", "1000");
      var receiver = receive(tunnel);
      await(receiver, () -> target("c").estimatedDocumentCount() > 300);
      sender.kill();
      receiver.kill();
      sender = send(tunnel);
      receiver = receive(tunnel);
      await(receiver, () -> target("c").listIndexes().into(new ArrayList<>()).size() == 4);
      reshuffle();
      await(receiver, () -> target("dropped").countDocuments(json("{n: 1}")) == 1);
      receiver.kill();
      assertThat(sender.process().isAlive()).as(sender.output()).isTrue();
      sender.kill();
    }
    var sender = send(tunnel, "--until", "caught-up");
    if (!kind.equals("oxbow")) {
      sender.await().exits(0);
    }
    receive(tunnel, "--until", "caught-up").await().exits(0);
    assertThat(sender.await().exits(0).output()).doesNotContain(Broker.PASSWORD);
    assertEqual();
  }

  @Test
  void backlogThatIsKilledBetweenItsLanesIsAppliedOnce() throws Exception {
    fill(source("c"), 3000, 10);
    String[] filtered = {
      "--include", include("even", "filter: {n: {$mod: [2, 0]}}"), "--until", "caught-up"
    };
    fill(source("even"), 10, 10);
    send(directory(), filtered).await().exits(0);
    receive(directory(), "--until", "caught-up").await().exits(0);
    source("even").updateMany(json("{_id: {$lt: 5}}"), json("{$inc: {n: 1}}"));
    source("c").updateMany(json("{}"), json("{$push: {list: 1}}"));
    send(directory(), filtered).await().exits(0);
    try (var hold =
        to.failPoint(
            "failCommand",
            "{skip: 3}",
            "{failCommands: ['commitTransaction'], appName: 'oxbow', blockConnection: true,"
                + " blockTimeMS: 4000}")) {
      var receiver = receive(directory());
      hold.awaitHit();
      receiver.kill();
    }
    receive(directory(), "--until", "caught-up").await().exits(0);
    assertThat(Checker.documentDifferences(source(), target(), "c")).isEmpty();
    assertThat(target("even").countDocuments()).isEqualTo(5);

    target("c").deleteOne(id(1));
    update("c", 1, "{$inc: {n: 1}}");
    send(directory(), filtered).await().exits(0);
    receive(directory()).await().exits(3).says("{\"_id\": 1} of " + db + ".c", "no source to ask");
  }

  @Test
  void keptTrailIsPrintedAndRestoredToAPointInTime() throws Exception {
    fill(source("c"), 5, 1);
    send(directory(), "--until", "caught-up").await().exits(0);
    update("c", 1, "{$set: {n: 'wanted'}}");
    String moment = text(from.newestOplogEntry());
    source("c").drop();
    source().createCollection("later");
    send(directory(), "--until", "caught-up").await().exits(0);
    send(directory(), "--exclude", db + ".x").await().exits(2).says("another selection");
    send(directory(), "--name", "second").await().exits(2).says("another job's trail");
    assertThat(
            oxbow
                .run(
                    "trail",
                    "print",
                    directory(),
                    "--namespace",
                    db + ".c",
                    "--id",
                    "1",
                    "--until",
                    moment)
                .exits(0)
                .output()
                .lines())
        .map(line -> json(line).getString("type").getValue())
        .containsExactly("copy", "delta");

    // It arrives in another place, a piece at a time, and once with a flipped bit.
    Path segment = Path.of("00000000000000000001.trail");
    byte[] whole = Files.readAllBytes(oxbow.home.resolve("tunnel").resolve(segment));
    Path arriving = Files.createDirectories(far.home.resolve("arriving")).resolve(segment);
    byte[] damaged = whole.clone();
    damaged[60] ^= 1;
    Files.write(arriving, damaged);
    receive("file:" + arriving.getParent())
        .await()
        .exits(2)
        .says("damaged at " + arriving + ", offset 0");
    Files.write(arriving, Arrays.copyOf(whole, whole.length / 2));
    var receiver = receive("file:" + arriving.getParent(), "--until", moment);
    await(receiver, () -> receiver.output().contains("more of the trail"));
    Files.move(
        Files.write(arriving.resolveSibling(".partial"), whole),
        arriving,
        StandardCopyOption.REPLACE_EXISTING);
    receiver.await().exits(0);
    assertThat(target("c").find()).hasSize(5).anyMatch(document -> document.isString("n"));
    far.run("promote").exits(0).says(moment);
  }

  @Test
  void socketIsSecuredByTlsAndATokenOrACertificate(@TempDir Path files) throws Exception {
    fill(source("c"), 5, 1);
    int port = Broker.freePort();
    receive("oxbow://0.0.0.0:" + port).await().exits(2).says("needs TLS");
    var certificates = new Certificates(files);
    String plain = "oxbow://127.0.0.1:" + port;
    String trusting = plain + "?tlsCAFile=" + certificates.authority;
    far.environment.put("OXBOW_TUNNEL_TOKEN", "the-secret-of-both-ends");
    var receiver =
        receive(
            trusting + "&tlsCertificateKeyFile=" + certificates.issue("server", "servers"),
            "--until",
            "caught-up");
    String certified =
        trusting + "&tlsCertificateKeyFile=" + certificates.issue("client", "clients");
    send(certified).await().exits(2).says("the token is wrong");
    oxbow.environment.putAll(far.environment);
    var stranger = send(trusting);
    await(stranger, () -> stranger.output().contains("Retrying"));
    stranger.kill();
    assertThat(target().listCollectionNames()).isEmpty();
    send(certified, "--until", "caught-up").await().exits(0);
    receiver.await().exits(0);
    assertEqual();
  }
}
