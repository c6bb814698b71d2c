package dev.oxbow.bench;

import dev.oxbow.bson.Doc;
import dev.oxbow.testing.Broker;
import dev.oxbow.testing.Cluster;
import dev.oxbow.trail.Packer;
import dev.oxbow.trail.Trail;
import dev.oxbow.trail.TrailReader;
import java.net.URI;
import java.util.List;
import java.util.UUID;
import java.util.stream.Gatherers;
import java.util.stream.Stream;
import org.bson.Document;

/** The trail by itself, and a copy through a long, thin link. */
final class TrailBenchmark {
  private static final int ORDERS_A_DOCUMENT = 10;

  private TrailBenchmark() {}

  static void trail(Rig rig, double scale) throws Exception {
    List<List<Doc>> frames =
        new Workload()
            .documents(100_000).stream().map(Doc::of).gather(Gatherers.windowFixed(2000)).toList();
    int passes = (int) Math.ceil(20 * scale);
    double megabytes =
        passes * frames.stream().flatMap(List::stream).mapToLong(Doc::size).sum() / 1e6;
    Table.heading(
        "The trail, with " + Table.number(megabytes, 0) + " MB of BSON on one thread",
        "Trail",
        "Writes, MB/s",
        "Reads, MB/s",
        "Size, of the BSON");
    for (String key : new String[] {null, "sixteen letters or more"}) {
      var trail =
          new Trail(
              new Trail.Place(rig.directory.resolve("trail"), Long.MAX_VALUE, new Packer(key)),
              UUID.randomUUID(),
              false);
      long began = System.nanoTime();
      for (int pass = 0; pass < passes; pass++) {
        for (List<Doc> records : frames) {
          var _ = trail.append(Packer.compress(records), _ -> {});
        }
      }
      long written = System.nanoTime();
      TrailReader reader = trail.readerFrom(1);
      for (int frame = 0; frame < passes * frames.size(); frame++) {
        if (!trail
            .recordsOf(reader.next().orElseThrow())
            .getLast()
            .equals(frames.get(frame % frames.size()).getLast())) {
          throw new IllegalStateException("frame " + frame + " differs");
        }
      }
      Table.row(
          key == null ? "In the clear" : "Encrypted",
          Table.number(megabytes * 1e9 / (written - began), 0),
          Table.number(megabytes * 1e9 / (System.nanoTime() - written), 0),
          Table.number(trail.bytes() / 1e4 / megabytes, 0) + "%");
      Cluster.deleteTree(rig.directory.resolve("trail"));
    }
  }

  static void link(Rig rig, double scale) throws Exception {
    int documents = (int) (50_000 * scale);
    var workload = new Workload();
    for (int first = 0; first < documents; first += 1000) {
      Rig.database(rig.source)
          .getCollection(Rig.COLLECTION)
          .insertMany(
              Stream.generate(() -> new Document("orders", workload.documents(ORDERS_A_DOCUMENT)))
                  .limit(1000)
                  .toList());
    }
    Table.heading(
        "A copy of "
            + Table.number(documents, 0)
            + " documents of 5 kB through 200 ms and 20 Mbit/s",
        "By",
        "Seconds",
        "Ratio",
        "On the wire, MB",
        "Of the link's rate, while data flows");
    int targetPort = URI.create("//" + rig.target.member().address()).getPort();
    int tunnelPort = Broker.freePort();
    double tools = 0;
    for (String way :
        List.of("mongodump \\| mongorestore", "`oxbow sync`", "`oxbow sync` and `receive`")) {
      try (var link = new SlowLink(way.contains("receive") ? tunnelPort : targetPort)) {
        String distant = "mongodb://127.0.0.1:" + link.port() + "/?directConnection=true";
        String line =
            way.contains("mongodump")
                ? Rig.tool(
                        "mongodump", "--uri", rig.source.uri(), "--db", Rig.DATABASE, "--archive")
                    + " | "
                    + Rig.tool("mongorestore", "--uri", distant, "--archive")
                : way.contains("receive")
                    ? rig.oxbow(
                            "receive",
                            "--source",
                            "oxbow://127.0.0.1:" + tunnelPort,
                            "--target",
                            rig.target.uri(),
                            "--mode",
                            "copy",
                            "--name",
                            "copy")
                        + " & "
                        + rig.oxbow(
                            "sync",
                            "--source",
                            rig.source.uri(),
                            "--target",
                            "oxbow://127.0.0.1:" + link.port(),
                            "--mode",
                            "copy",
                            "--name",
                            "sender")
                        + " && wait $!"
                    : rig.oxbow(
                        "sync",
                        "--source",
                        rig.source.uri(),
                        "--target",
                        distant,
                        "--mode",
                        "copy",
                        "--name",
                        "copy");
        double seconds = rig.measure(() -> rig.run(line)).seconds();
        tools = tools == 0 ? seconds : tools;
        Table.row(
            way,
            Table.number(seconds, 1),
            Table.number(tools / seconds, 1) + "x",
            link.megabytes(),
            Table.number(100 * link.fill(), 0) + "%");
      }
      if (way.contains("oxbow")) {
        rig.run(rig.oxbow("remove", "copy", "--target", rig.target.uri()));
      }
      Rig.database(rig.target).drop();
    }
    rig.run(rig.oxbow("remove", "sender"));
    Rig.database(rig.source).drop();
  }
}
