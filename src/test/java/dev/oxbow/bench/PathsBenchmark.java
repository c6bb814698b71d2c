package dev.oxbow.bench;

import static dev.oxbow.bench.Table.number;

import com.mongodb.client.model.Filters;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import dev.oxbow.api.Migration;
import dev.oxbow.api.Move;
import dev.oxbow.testing.Broker;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.Cluster;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.Awaitility;
import org.bson.Document;

/** One copy and one backlog through each interface, tunnel and kind of events, at two sizes. */
final class PathsBenchmark {
  private static final Duration PATIENCE = Duration.ofMinutes(30);

  /**
   * @param check returns what is wrong once it has caught up
   */
  private record Way(String title, Callable<Duration> catchUp, Callable<List<String>> check) {}

  private final Rig rig;
  private final int documents;
  private final int changes;
  private final AtomicLong posted = new AtomicLong();
  private int changesMade;

  private PathsBenchmark(Rig rig, int documents, int changes) {
    this.rig = rig;
    this.documents = documents;
    this.changes = changes;
  }

  static void run(Rig rig, double scale) throws Exception {
    Table.heading(
        "Paths",
        "Path",
        "Documents / changes",
        "Copy, s",
        "Backlog, s",
        "Oxbow's CPU for the backlog, s");
    for (int size : List.of((int) (1000 * scale), (int) (10_000 * scale))) {
      var benchmark = new PathsBenchmark(rig, 3 * size, 2 * size);
      var webhook =
          HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);
      webhook.createContext("/", benchmark::take);
      webhook.start();
      try {
        benchmark.run("http://127.0.0.1:" + webhook.getAddress().getPort() + "/");
      } finally {
        webhook.stop(0);
      }
    }
  }

  private void run(String webhook) throws Exception {
    String topic = Broker.shared().topic(name("trail"));
    var workload = new Workload();
    Rig.load(rig.source, Rig.batches(workload.documents(documents)), 2);
    String port = "oxbow://127.0.0.1:" + Broker.freePort();
    String folder = "file:" + rig.directory.resolve(name("trail"));
    Path events = rig.directory.resolve(name("events"));
    List<Way> ways =
        List.of(
            toMongo("Command line", "direct", () -> rig.run(send("direct", rig.target.uri()))),
            toMongo("API, in a running JVM", "api", this::byApi),
            toMongo(
                "Tunnel of files, one end after the other",
                "file",
                () -> rig.run(send("file", folder) + " && " + receive("file", folder))),
            toMongo(
                "Tunnel by Kafka, likewise",
                "kafka",
                () -> rig.run(send("kafka", topic) + " && " + receive("kafka", topic))),
            toMongo(
                "Tunnel by gRPC",
                "grpc",
                () -> rig.run(receive("grpc", port) + " & " + send("grpc", port) + " && wait $!")),
            toEvents(
                "Events in JSON files",
                send("json", "file:" + events) + " --format json",
                () -> linesIn(events)),
            toEvents(
                "Events in Kafka",
                send("topic", Broker.shared().topic(name("events"))) + " --format bson",
                this::messages),
            toEvents(
                "Events to a webhook",
                "OXBOW_WEBHOOK_SECRET=the-secret-of-both-ends " + send("hook", webhook),
                posted::get));
    var copies = new ArrayList<Rig.Cost>();
    for (Way way : ways) {
      copies.add(rig.measure(way.catchUp, way.check));
    }
    var _ =
        rig.dumpOplogOf(
            () -> workload.apply(rig.source, BacklogBenchmark.MIXES.getFirst(), changes));
    changesMade = changes;
    for (Way way : ways) {
      Rig.Cost backlog = rig.measure(way.catchUp, way.check);
      Table.row(
          way.title,
          number(documents, 0) + " / " + number(changes, 0),
          number(copies.removeFirst().seconds(), 1),
          number(backlog.seconds(), 1),
          number(backlog.ownCpu().toMillis() / 1e3, 1));
    }
    repair();
    for (String way : List.of("direct", "api", "file", "kafka", "grpc")) {
      rig.target.client.getDatabase(name(way)).drop();
    }
    rig.target.client.getDatabase("__oxbow").drop();
    Cluster.deleteTree(rig.directory.resolve("jobs"));
    Rig.database(rig.source).drop();
  }

  private void repair() throws Exception {
    var spoiled = rig.target.client.getDatabase(name("direct")).getCollection(Rig.COLLECTION);
    long count =
        spoiled
            .updateMany(
                Filters.mod("customer", 100, 0), new Document("$set", new Document("total", -1)))
            .getModifiedCount();
    Rig.Cost cost =
        rig.measure(
            () -> rig.run(rig.oxbow("verify", name("direct"), "--repair", "--yes")),
            equal("direct"));
    Table.row(
        "`verify --repair`",
        number(documents, 0) + " / " + number((double) count, 0) + " wrong",
        "",
        number(cost.seconds(), 1),
        number(cost.ownCpu().toMillis() / 1e3, 1));
  }

  private String name(String way) {
    return way + documents;
  }

  private Way toMongo(String title, String way, Callable<Duration> catchUp) {
    return new Way(title, catchUp, equal(way));
  }

  private Callable<List<String>> equal(String way) {
    return () ->
        Checker.differences(Rig.database(rig.source), rig.target.client.getDatabase(name(way)));
  }

  /** One event announces the collection. */
  private Way toEvents(String title, String line, Callable<Long> arrived) {
    return new Way(
        title,
        () -> rig.run(line),
        () -> {
          long count = arrived.call();
          return count == 1L + documents + changesMade
              ? List.of()
              : List.of(count + " events arrived");
        });
  }

  private String send(String way, String target) {
    return rig.oxbow(
        "sync",
        "--source",
        rig.source.uri(),
        "--target",
        target,
        "--name",
        name(way),
        "--include",
        Rig.DATABASE,
        "--rename",
        Rig.DATABASE + "=" + name(way),
        "--until",
        "caught-up");
  }

  private String receive(String way, String tunnel) {
    return rig.oxbow(
        "receive",
        "--source",
        tunnel,
        "--target",
        rig.target.uri(),
        "--name",
        name(way) + "-in",
        "--until",
        "caught-up");
  }

  private Duration byApi() {
    Duration before = Rig.ownCpu();
    try (Migration job =
        Move.between(rig.source.uri(), rig.target.uri())
            .name(name("api"))
            .include(Rig.DATABASE)
            .rename(Rig.DATABASE + "=" + name("api"))
            .home(rig.directory)
            .notices(_ -> {})
            .start()) {
      Awaitility.await()
          .atMost(PATIENCE)
          .pollInterval(Duration.ofMillis(20))
          .until(() ->
              job.progress()
                  .filter(now ->
                      now.phase().equals("following")
                          && now.consistent()
                          && now.applied() == changesMade)
                  .isPresent());
    }
    return Rig.ownCpu().minus(before);
  }

  private void take(HttpExchange request) throws IOException {
    try (request) {
      posted.addAndGet(
          new String(request.getRequestBody().readAllBytes(), StandardCharsets.UTF_8)
                  .split("\"operationType\"", -1)
                  .length
              - 1);
      request.sendResponseHeaders(204, -1);
    }
  }

  private static long linesIn(Path directory) throws IOException {
    long lines = 0;
    try (var files = Files.newDirectoryStream(directory, "*.jsonl")) {
      for (Path file : files) {
        lines += Files.readAllLines(file).size();
      }
    }
    return lines;
  }

  private long messages() throws Exception {
    try (Admin admin = Broker.shared().admin()) {
      return admin
          .listOffsets(
              IntStream.range(0, 3)
                  .boxed()
                  .collect(
                      Collectors.toMap(
                          partition -> new TopicPartition(name("events"), partition),
                          _ -> OffsetSpec.latest())))
          .all()
          .get()
          .values()
          .stream()
          .mapToLong(end -> end.offset())
          .sum();
    }
  }
}
