package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import com.sun.net.httpserver.HttpsConfigurator;
import com.sun.net.httpserver.HttpsServer;
import dev.oxbow.testing.Broker;
import dev.oxbow.testing.Certificates;
import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import javax.tools.ToolProvider;
import nl.altindag.ssl.SSLFactory;
import nl.altindag.ssl.pem.util.PemUtils;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.bson.BsonBinaryReader;
import org.bson.BsonDocument;
import org.bson.BsonString;
import org.bson.BsonValue;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.codecs.DecoderContext;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The contract of every target that takes events. */
class EventsIT extends Scenario {
  private static final String SECRET = "the-secret-of-both-ends";

  private final List<AutoCloseable> open = new ArrayList<>();

  /** An address, and the events that have arrived there. */
  private record Sink(List<String> options, Callable<List<BsonDocument>> arrived) {}

  @AfterEach
  void closeSinks() throws Exception {
    for (AutoCloseable sink : open) {
      sink.close();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"json", "bson", "kafka", "webhook", "plug-in"})
  void everyChangeArrivesInOrderThroughAKill(String kind) throws Exception {
    Sink sink = sinkOf(kind);
    var line =
        new ArrayList<>(
            List.of("sync", "--source", from.uri(), "--include", db, "--full-document"));
    line.addAll(sink.options);
    fill(source("c"), 3, 1);
    var running = oxbow.start(line);
    await(running, () -> running.output().contains("following") && sink.arrived.call().size() >= 4);
    for (int round = 0; round < 20; round++) {
      update("c", round % 2, "{$inc: {n: 1}}");
      if (round == 12) {
        running.kill();
      }
    }
    source("c").updateOne(id(0), json("{$unset: {gone: 1}, $set: {'a.b': {$numberLong: '5'}}}"));
    source("c").insertOne(id(7).append("large", new BsonString("x".repeat(2_000_000))));
    source("c").deleteOne(id(2));
    line.addAll(List.of("--until", "caught-up"));
    assertThat(oxbow.start(line).await().exits(0).output()).doesNotContain(SECRET);

    var events = new LinkedHashMap<BsonValue, BsonDocument>();
    List<BsonDocument> arrived = sink.arrived.call();
    arrived.forEach(event -> events.putIfAbsent(event.get("_id"), event));
    assertThat(arrived)
        .allMatch(
            event -> event.getDocument("ns").equals(json("{db: '%s', coll: 'c'}".formatted(db))));
    assertThat(kind.endsWith("son") ? arrived : List.copyOf(events.values())).hasSize(27);
    IntFunction<List<BsonDocument>> about =
        key ->
            events.values().stream()
                .filter(event -> id(key).equals(event.get("documentKey")))
                .toList();
    assertThat(about.apply(1).stream().skip(1))
        .map(event ->
            event
                .getDocument("updateDescription")
                .getDocument("updatedFields")
                .getInt32("n")
                .getValue())
        .containsExactlyElementsOf(IntStream.rangeClosed(1, 10).boxed().toList());
    assertThat(about.apply(0).getLast())
        .containsEntry("fullDocument", source("c").find(id(0)).first())
        .containsEntry(
            "updateDescription",
            json(
                "{updatedFields: {a: {b: {$numberLong: '5'}}}, removedFields: ['gone'],"
                    + " truncatedArrays: []}"));
    assertThat(about.apply(2))
        .map(event -> event.getString("operationType").getValue())
        .containsExactly("insert", "delete");
    assertThat(about.apply(7).getFirst().getDocument("fullDocument"))
        .isEqualTo(source("c").find(id(7)).first());
  }

  private Sink sinkOf(String kind) throws Exception {
    Path directory = Files.createDirectories(oxbow.home.resolve("events"));
    return switch (kind) {
      case "kafka" -> kafka();
      case "webhook" -> webhook();
      case "plug-in" -> {
        assertThat(
                ToolProvider.getSystemJavaCompiler()
                    .run(
                        null,
                        null,
                        null,
                        "-cp",
                        "target/classes"
                            + File.pathSeparator
                            + System.getProperty("java.class.path"),
                        "-d",
                        oxbow.home.resolve("classes").toString(),
                        "examples/audit-log/example/AuditLog.java"))
            .isZero();
        oxbow.environment.put(
            "OXBOW_PLUGINS",
            oxbow.home.resolve("classes")
                + File.pathSeparator
                + Path.of("examples/audit-log").toAbsolutePath());
        yield new Sink(List.of("--target", "audit://" + directory), () -> inFiles(directory));
      }
      default ->
          new Sink(
              List.of("--target", "file:" + directory, "--format", kind), () -> inFiles(directory));
    };
  }

  private static List<BsonDocument> inFiles(Path directory) throws IOException {
    var events = new ArrayList<BsonDocument>();
    try (Stream<Path> files = Files.list(directory)) {
      for (Path file : files.sorted().toList()) {
        if (file.toString().endsWith(".bson")) {
          for (ByteBuffer bytes = ByteBuffer.wrap(Files.readAllBytes(file));
              bytes.hasRemaining(); ) {
            events.add(
                new BsonDocumentCodec()
                    .decode(new BsonBinaryReader(bytes), DecoderContext.builder().build()));
          }
        } else {
          Files.readAllLines(file).forEach(line -> events.add(json(line)));
        }
      }
    }
    return events;
  }

  private Sink kafka() throws Exception {
    var settings = new HashMap<>(Broker.LOGIN);
    settings.putAll(
        Map.of("bootstrap.servers", Broker.shared().address, "auto.offset.reset", "earliest"));
    var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer());
    open.add(consumer);
    List<TopicPartition> partitions =
        IntStream.range(0, 3).mapToObj(partition -> new TopicPartition(db, partition)).toList();
    consumer.assign(partitions);
    var events = new ArrayList<BsonDocument>();
    var parts = new HashMap<String, String>();
    return new Sink(
        List.of("--target", Broker.shared().topic(db), "--format", "json"),
        () -> {
          for (var polled = consumer.poll(Duration.ofSeconds(1));
              !polled.isEmpty();
              polled = consumer.poll(Duration.ofSeconds(1))) {
            polled.forEach(record -> {
              assertThat(record.key()).contains(db + ".c");
              parts.merge(record.key(), record.value(), String::concat);
              if (Arrays.equals(
                  record.headers().lastHeader("oxbow.part").value(),
                  record.headers().lastHeader("oxbow.parts").value())) {
                events.add(json(parts.remove(record.key())));
              }
            });
          }
          return events;
        });
  }

  /** It fails its first request, and takes only those whose signature is right. */
  private Sink webhook() throws Exception {
    var certificates = new Certificates(oxbow.home);
    var server = HttpsServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
    server.setHttpsConfigurator(
        new HttpsConfigurator(
            SSLFactory.builder()
                .withIdentityMaterial(
                    PemUtils.loadIdentityMaterial(certificates.issue("hook", "servers")))
                .build()
                .getSslContext()));
    var events = new CopyOnWriteArrayList<BsonDocument>();
    var requests = new AtomicInteger();
    Mac mac = Mac.getInstance("HmacSHA256");
    mac.init(new SecretKeySpec(SECRET.getBytes(StandardCharsets.UTF_8), "HmacSHA256"));
    server.createContext(
        "/",
        exchange -> {
          String body =
              new String(exchange.getRequestBody().readAllBytes(), StandardCharsets.UTF_8);
          var headers = exchange.getRequestHeaders();
          byte[] signature =
              mac.doFinal(
                  String.join(
                          ".",
                          headers.getFirst("webhook-id"),
                          headers.getFirst("webhook-timestamp"),
                          body)
                      .getBytes(StandardCharsets.UTF_8));
          boolean takes =
              requests.getAndIncrement() > 0
                  && headers
                      .getFirst("webhook-signature")
                      .equals("v1," + Base64.getEncoder().encodeToString(signature));
          if (takes) {
            json(body).getArray("events").forEach(event -> events.add(event.asDocument()));
          }
          exchange.sendResponseHeaders(takes ? 204 : 503, -1);
          exchange.close();
        });
    server.start();
    open.add(() -> server.stop(0));
    oxbow.environment.putAll(
        Map.of(
            "OXBOW_WEBHOOK_SECRET", SECRET, "OXBOW_WEBHOOK_CA", certificates.authority.toString()));
    return new Sink(
        List.of("--target", "https://127.0.0.1:" + server.getAddress().getPort() + "/" + SECRET),
        () -> List.copyOf(events));
  }
}
