package dev.oxbow.verify;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.bson.Sha256;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.ReplyBudget;
import dev.oxbow.flow.Spill;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Cursor;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.security.MessageDigest;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Objects;

/**
 * The first pass over a pair that is small enough to be read again after an interruption. Both
 * sides are read as they are stored, which costs a server half of a scan in {@code _id} order, and
 * joined by digests on disk.
 */
final class StoredScan implements AutoCloseable {
  private static final long MOST_DOCUMENTS = 10_000_000;
  private static final long MOST_BYTES = 4L << 30;

  /** A share of those limits is what the join holds in memory. */
  private static final int MOST_PARTS = 100;

  private static final Object ONE_JOIN_AT_A_TIME = new Object();

  /** The digests of some keys, from both sides. */
  private static final class Part {
    final Spill entries;

    /** The source's less the target's, and so zero where they are equal. */
    long balance;

    Part(Spill entries) {
      this.entries = entries;
    }
  }

  private record Version(Key key, long digest) {}

  private final Verifier.Setup setup;
  private final Pair pair;
  private final Sweep.Tally tally;
  private final ReplyBudget budget;
  private final List<Part> parts = new ArrayList<>();

  private StoredScan(Verifier.Setup setup, Pair pair, Sweep.Tally tally, ReplyBudget budget) {
    this.setup = setup;
    this.pair = pair;
    this.tally = tally;
    this.budget = budget;
  }

  /**
   * Says whether the pair suits it. One whose collection goes away meanwhile is left unfinished.
   */
  static boolean tryOn(
      Verifier.Setup setup, Pair pair, Notebook notebook, Sweep.Tally tally, ReplyBudget budget)
      throws InterruptedException {
    CollectionSpec spec = pair.spec();
    if (spec.isCapped()
        || pair.isMerged()
        || setup.throttle().hasRate()
        || !notebook.scanOf(pair).ranges().isEmpty()) {
      return false;
    }
    Catalog.Size source = new Catalog(setup.sides().from()).size(spec.storage(spec.sourceName()));
    Catalog.Size target = new Catalog(setup.sides().to()).size(spec.storage(spec.namespace()));
    long parts =
        1
            + Math.max(
                Math.max(source.documents(), target.documents()) * MOST_PARTS / MOST_DOCUMENTS,
                Math.max(source.bytes(), target.bytes()) * MOST_PARTS / MOST_BYTES);
    if (parts > MOST_PARTS) {
      return false;
    }
    tally.expected().addAndGet(source.documents());
    notebook.change(pair, _ -> Notebook.Scan.NONE);
    try (var scan = new StoredScan(setup, pair, tally, budget)) {
      scan.run((int) parts, notebook);
      notebook.change(pair, _ -> new Notebook.Scan(List.of(), true, null));
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    } catch (ServerError failed) {
      if (!failed.isWrongCollection() && failed.code() != ServerError.QUERY_PLAN_KILLED) {
        throw failed;
      }
    }
    return true;
  }

  private void run(int count, Notebook notebook) throws IOException, InterruptedException {
    while (parts.size() < count) {
      parts.add(new Part(new Spill(Objects.requireNonNull(setup.notebook().getParent()))));
    }
    Sides sides = setup.sides();
    CollectionSpec spec = pair.spec();
    DocBuilder onSource =
        Commands.find(
                spec.storage(spec.sourceName()).collection(), pair.reshaper().shape().filter())
            .put("collectionUUID", sides.source().readsByUuid(spec) ? spec.sourceUuid() : null)
            .put(
                "readConcern",
                sides
                    .from()
                    .server()
                    .majorityAfter(notebook.since().orElseThrow().source().timestamp()));
    try (var crew = new Crew()) {
      crew.start(() -> read(sides.from(), spec.sourceName(), onSource, true));
      crew.start(() -> read(sides.to(), spec.namespace(), pair.findOnTarget(), false));
      crew.await();
    }
    for (Part part : parts) {
      if (part.balance != 0) {
        synchronized (ONE_JOIN_AT_A_TIME) {
          var unmatched = new HashMap<Version, Long>();
          part.entries.forEach(entry ->
              unmatched.merge(
                  new Version(entry.id(), entry.number("digest")),
                  entry.number("sign"),
                  (one, other) -> one + other == 0 ? null : one + other));
          notebook.suspect(pair, unmatched.keySet().stream().map(Version::key).toList());
        }
      }
    }
  }

  private void read(Deployment side, Namespace name, DocBuilder find, boolean isSource)
      throws InterruptedException {
    MessageDigest hash = Sha256.newDigest();
    try (Session session = side.openSession();
        Cursor cursor =
            session.open(name.database(), find.put("batchSize", Integer.MAX_VALUE).build())) {
      while (!cursor.isExhausted()) {
        int documents;
        try (var room = budget.reserve()) {
          List<Doc> batch = cursor.next();
          room.shrinkTo(cursor.batchBytes());
          documents = batch.size();
          for (Doc document : batch) {
            add(isSource ? pair.reshaper().apply(document) : document, isSource ? 1 : -1, hash);
          }
        }
        if (isSource) {
          tally.read().addAndGet(documents);
          setup.throttle().pay(documents, cursor.batchBytes());
        }
      }
    }
  }

  private void add(Doc document, int sign, MessageDigest hash) {
    Key key = document.id();
    hash.update(document.asBuffer());
    long digest = ByteBuffer.wrap(hash.digest()).getLong();
    Doc entry =
        Doc.builder(key.size() + 48)
            .put("_id", key)
            .put("digest", digest)
            .put("sign", sign)
            .build();
    Part part = parts.get(Math.floorMod(key.hashCode(), parts.size()));
    synchronized (part) {
      part.balance += sign * digest;
      part.entries.add(entry);
    }
  }

  @Override
  public void close() throws IOException {
    for (Part part : parts) {
      part.entries.close();
    }
  }
}
