package dev.oxbow.cutover;

import dev.oxbow.capture.Feed;
import dev.oxbow.flow.Position;
import dev.oxbow.select.Selection;
import java.time.Duration;
import java.util.Set;

/** Watches a source until no one has written to the selection for some time. */
public final class Silence {
  private final Writes writes;
  private final Clients clients;
  private final Duration wanted;
  private Set<String> unfinished;
  private long sinceNanos = System.nanoTime();

  public Silence(Feed source, Selection selection, String job, Duration wanted) {
    this.wanted = wanted;
    writes = new Writes(source, selection, job, Position.after(source.committed()));
    clients = new Clients(source.source(), selection);
    unfinished = clients.unfinished();
  }

  /** Whatever had begun by the last write must have ended too, or it could still commit. */
  public boolean hasFallen() throws InterruptedException {
    if (!unfinished.isEmpty()) {
      unfinished.retainAll(clients.unfinished());
    }
    boolean longEnough = System.nanoTime() - sinceNanos >= wanted.toNanos();
    if (writes.readOn()) {
      sinceNanos = System.nanoTime();
      unfinished = clients.unfinished();
      return false;
    }
    return longEnough && unfinished.isEmpty();
  }

  /** Nothing was written between the last write and here. */
  public Position through() {
    return writes.position();
  }

  public long writes() {
    return writes.count();
  }

  /** Who still writes. */
  @Override
  public String toString() {
    String open = unfinished.isEmpty() ? "" : unfinished.size() + " open transactions or writes";
    return writes.count() == 0 && open.isEmpty()
        ? "no write so far"
        : (writes.count() == 0 ? open : writes + (open.isEmpty() ? "" : ", and " + open))
            + clients.behind(writes);
  }
}
