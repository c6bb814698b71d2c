package dev.oxbow.bench;

import static dev.oxbow.bench.Table.number;

import dev.oxbow.simulation.ModelServer;
import java.nio.file.Files;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.LongStream;
import org.bson.BsonArray;
import org.bson.BsonBinary;
import org.bson.BsonDateTime;
import org.bson.BsonDocument;
import org.bson.BsonInt32;
import org.bson.BsonInt64;
import org.bson.BsonString;
import org.bson.BsonTimestamp;
import org.bson.BsonValue;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;

/**
 * What Oxbow itself costs, between a source that makes up its documents and its oplog, and a target
 * that discards them. The stages run in a {@link NullJob} of their own, with the launcher's JVM
 * options.
 */
final class OwnCostBenchmark {
  private static final int BATCH = 1000;
  private static final int KEYS = 1_000_000;

  private final List<RawBsonDocument> orders = new Workload().documents(BATCH);
  private final BsonDocument body = orders.getFirst().decode(new BsonDocumentCodec());
  private final Random random = new Random(1);
  private final long count;
  private long served;

  private OwnCostBenchmark(long count) {
    this.count = count;
  }

  static void run(Rig rig, double scale) throws Exception {
    Table.heading(
        "Oxbow's own cost", "Work", "Amount", "CPU, s", "For each core", "Peak memory, MB");
    for (String work : List.of("changes", "copy")) {
      for (long count : List.of((long) (1_000_000 * scale), (long) (10_000_000 * scale))) {
        var sides = new OwnCostBenchmark(count);
        try (var source = new ModelServer(sides::asSource);
            var target = new ModelServer(sides::asTarget)) {
          double seconds =
              rig.run(
                          "source packaging/jvm.sh; java $flags $OXBOW_JAVA_OPTS --enable-native-access=ALL-UNNAMED -cp '%s' %s %s %d '%s' '%s' '%s'"
                              .formatted(
                                  System.getProperty("java.class.path"),
                                  NullJob.class.getName(),
                                  work,
                                  count,
                                  source.uri(),
                                  target.uri(),
                                  Files.createTempDirectory(rig.directory, work)))
                      .toMillis()
                  / 1e3;
          double megabytes = count * sides.orders.getFirst().getByteBuffer().remaining() / 1e6;
          Table.row(
              work,
              work.equals("copy") ? number(megabytes, 0) + " MB" : number((double) count, 0),
              number(seconds, 1),
              work.equals("copy")
                  ? number(megabytes / seconds, 0) + " MB/s"
                  : number(count / seconds, 0) + " a second",
              number(
                  Long.parseLong(rig.output().replaceFirst("(?s).*VmHWM:\\s*(\\d+).*", "$1"))
                      / 1024.0,
                  0));
        }
      }
    }
  }

  private synchronized Optional<BsonDocument> asSource(BsonDocument command) {
    String name = command.getFirstKey();
    String collection =
        command.get(name.equals("getMore") ? "collection" : name) instanceof BsonString text
            ? text.getValue()
            : "";
    if (name.equals("count") || name.equals("dataSize")) {
      return Optional.of(
          BsonDocument.parse(
              "{ok: 1, n: %d, numObjects: %1$d, size: %d}".formatted(count, count * 490)));
    } else if (collection.equals(Rig.COLLECTION)) {
      served += BATCH;
      return cursor(command, collection, served < count, orders);
    } else if (collection.equals("oplog.rs") && name.equals("getMore")) {
      List<BsonDocument> entries =
          LongStream.range(served, Math.min(count, served + 20L * BATCH))
              .mapToObj(this::entry)
              .toList();
      served += entries.size();
      LockSupport.parkNanos(entries.isEmpty() ? 100_000_000 : 0);
      return cursor(command, collection, true, entries);
    }
    return collection.equals("oplog.rs")
        ? cursor(
            command,
            collection,
            command.containsKey("tailable"),
            List.of(BsonDocument.parse("{op: 'n'}").append("ts", new BsonTimestamp(NullJob.START))))
        : Optional.empty();
  }

  /** The mix of the uniform backlog. The target holds whatever it is asked for. */
  private BsonDocument entry(long number) {
    int kind = random.nextInt(100);
    BsonDocument key =
        Workload.withId(
            kind < 30 ? KEYS + (int) number : kind < 90 ? random.nextInt(KEYS) : -1 - (int) number);
    BsonDocument diff =
        new BsonDocument("u", new BsonDocument("version", new BsonInt32((int) number)))
            .append(
                "saddress", new BsonDocument("u", new BsonDocument("zip", new BsonInt32(kind))));
    BsonDocument entry =
        new BsonDocument("op", new BsonString(kind < 30 ? "i" : kind < 90 ? "u" : "d"))
            .append("ns", new BsonString(NullJob.SPEC.sourceName().toString()))
            .append("ui", new BsonBinary(NullJob.SPEC.id()));
    return entry
        .append(
            "o",
            kind < 30 || (kind >= 85 && kind < 90)
                ? order(key.get("_id"))
                : kind < 85 ? new BsonDocument("$v", new BsonInt32(2)).append("diff", diff) : key)
        .append("o2", key)
        .append("ts", new BsonTimestamp(NullJob.START + 1 + number))
        .append("t", new BsonInt64(1))
        .append("v", new BsonInt32(2))
        .append("wall", new BsonDateTime(number));
  }

  private BsonDocument order(BsonValue id) {
    var order = new BsonDocument();
    order.putAll(body);
    return order
        .append("_id", id)
        .append("note", orders.get(Math.floorMod(id.hashCode(), BATCH)).get("note"));
  }

  private Optional<BsonDocument> asTarget(BsonDocument command) {
    String name = command.getFirstKey();
    if (!Set.of(new BsonString(Rig.COLLECTION), new BsonString("ranges"))
        .contains(command.get(name))) {
      return Optional.empty();
    } else if (name.equals("find")) {
      BsonArray ids =
          command
              .getDocument("filter")
              .getDocument("_id", new BsonDocument())
              .getArray("$in", new BsonArray());
      return cursor(command, Rig.COLLECTION, false, ids.stream().map(this::order).toList());
    }
    return Optional.of(
        BsonDocument.parse("{ok: 1, electionId: 1}")
            .append(
                "n",
                new BsonInt32(
                    command.getArray(name.equals("insert") ? "documents" : name + "s").stream()
                        .mapToInt(item ->
                            item.asDocument().get("c") instanceof BsonDocument constants
                                ? constants.getArray("ids").size()
                                : 1)
                        .sum())));
  }

  private static Optional<BsonDocument> cursor(
      BsonDocument command, String collection, boolean more, List<? extends BsonDocument> batch) {
    return Optional.of(
        BsonDocument.parse("{ok: 1}")
            .append(
                "cursor",
                new BsonDocument("id", new BsonInt64(more ? 1 : 0))
                    .append("ns", new BsonString("any." + collection))
                    .append(
                        command.containsKey("getMore") ? "nextBatch" : "firstBatch",
                        new BsonArray(batch))));
  }
}
