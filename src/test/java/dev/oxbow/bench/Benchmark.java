package dev.oxbow.bench;

import dev.oxbow.local.Programs;
import dev.oxbow.testing.Cluster;
import java.util.List;
import java.util.stream.Stream;

/** What {@code ./bench} runs. The arguments name the parts to run; none means all. */
public final class Benchmark {
  private static final List<String> PARTS =
      Stream.concat(
              Stream.of(
                  "uniform",
                  "hot",
                  "inserts",
                  "updates",
                  "copy",
                  "ready",
                  "own",
                  "paths",
                  "latency",
                  "verify",
                  "cutover",
                  "trail",
                  "link",
                  "console",
                  "connect",
                  "opensearch",
                  "elasticsearch",
                  "solr",
                  "shapes",
                  "apart"),
              Shape.NAMES.stream())
          .toList();

  private Benchmark() {}

  public static void main(String[] args) throws Exception {
    List<String> parts = args.length == 0 ? PARTS : List.of(args);
    if (!PARTS.containsAll(parts)) {
      System.err.println("usage: [SCALE=1] ./bench [" + String.join("] [", PARTS) + "]");
      System.exit(2);
    }
    double scale = Double.parseDouble(System.getenv().getOrDefault("SCALE", "1"));
    try (var rig = new Rig()) {
      System.out.printf(
          "MongoDB %s, %s; the database tools, %s; %d cores (%s), shared by both servers and the"
              + " program%n",
          rig.target.admin("{buildInfo: 1}").get("version"),
          Programs.mongod(Cluster.VERSION).emulated() ? "emulated" : "native",
          Programs.tool("mongorestore").emulated() ? "emulated" : "native",
          Runtime.getRuntime().availableProcessors(),
          System.getProperty("os.arch"));
      List<Workload.Mix> mixes =
          BacklogBenchmark.MIXES.stream().filter(mix -> parts.contains(mix.name())).toList();
      if (!mixes.isEmpty()) {
        BacklogBenchmark.run(rig, mixes, scale);
      }
      if (parts.contains("copy")) {
        CopyBenchmark.run(rig, scale);
      }
      if (parts.contains("ready")) {
        ReadyBenchmark.run(rig, scale);
      }
      if (parts.contains("own")) {
        OwnCostBenchmark.run(rig, scale);
      }
      if (parts.contains("paths")) {
        PathsBenchmark.run(rig, scale);
      }
      if (parts.contains("connect")) {
        ConnectBenchmark.run(rig, scale);
      }
      if (parts.contains("latency")) {
        LatencyBenchmark.run(rig);
      }
      if (parts.contains("verify")) {
        VerifyBenchmark.verify(rig, scale);
      }
      if (parts.contains("cutover")) {
        VerifyBenchmark.cutover(rig, scale);
      }
      if (parts.contains("trail")) {
        TrailBenchmark.trail(rig, scale);
      }
      if (parts.contains("link")) {
        TrailBenchmark.link(rig, scale);
      }
      if (parts.contains("console")) {
        ConsoleBenchmark.run(rig, (int) (5000 * scale));
      }
      List<String> engines = SearchBenchmark.ENGINES.stream().filter(parts::contains).toList();
      if (!engines.isEmpty()) {
        SearchBenchmark.run(rig, engines, scale);
      }
      List<Shape> all = Shape.all(scale);
      List<Shape> named = all.stream().filter(shape -> parts.contains(shape.name())).toList();
      List<Shape> shapes = named.isEmpty() ? all : named;
      if (parts.contains("shapes") || !(named.isEmpty() || parts.contains("apart"))) {
        ShapesBenchmark.run(rig, shapes);
      }
      if (parts.contains("apart")) {
        ApartBenchmark.run(rig, shapes);
      }
    }
  }
}
