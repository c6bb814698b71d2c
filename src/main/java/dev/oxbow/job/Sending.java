package dev.oxbow.job;

import dev.oxbow.accounts.Accounts;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.capture.Feed;
import dev.oxbow.capture.Throttle;
import dev.oxbow.events.EventOutlet;
import dev.oxbow.events.Targets;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Setback;
import dev.oxbow.flow.Crew;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Persistence;
import dev.oxbow.flow.Range;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Lookup;
import dev.oxbow.mongo.ServerError;
import dev.oxbow.mongo.Session;
import dev.oxbow.relay.Dispatch;
import dev.oxbow.relay.Outline;
import dev.oxbow.relay.Sender;
import dev.oxbow.trail.Frame;
import dev.oxbow.trail.Trail;
import dev.oxbow.trail.TrailReader;
import dev.oxbow.tunnel.Outlet;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * The duty of a sender. A run only ships frames, so the source goes on being read through a pause
 * or an outage.
 */
final class Sending extends Duty {
  private static final Duration IDLE_LOOK = Duration.ofMillis(20);
  private static final int USUALLY_IN_FLIGHT = 100;
  private static final Duration MEASURE_EVERY = Duration.ofMillis(500);

  /** Makes an outlet for each run. */
  interface Outlets {
    Outlet make(Trail trail, EventOutlet.Source source);
  }

  private final SendRequest request;
  private final Supervisor.Terms terms;
  private final Feed feed;
  private final Trail trail;
  private final Outline outline;
  private final Outlets outlets;
  private final Throttle throttle;
  private final Sender sender;
  private final Headroom headroom;
  private final Persistence reading = new Persistence();
  private volatile boolean readAll;
  private volatile @Nullable Halt halt;
  private volatile @Nullable Duration lag;

  Sending(
      SendRequest request,
      Supervisor.Terms terms,
      Feed feed,
      Trail trail,
      Outline outline,
      Dispatch dispatch,
      Outlets outlets) {
    this.request = request;
    this.terms = terms;
    this.feed = feed;
    this.trail = trail;
    this.outline = outline;
    this.outlets = outlets;
    Conduct conduct = request.conduct();
    throttle = new Throttle(feed.source(), conduct.limits());
    headroom = new Headroom(terms.warnings());
    sender =
        new Sender(
            feed,
            throttle,
            dispatch,
            new Sender.Task(
                request.selection(),
                conduct.ddl(),
                request.forEvents()
                    ? Accounts.Choice.NONE
                    : conduct.accountsFor(request.selection()),
                request.until().lastTimestamp(),
                request.hasGoal(),
                request.forEvents(),
                request.parallelism(),
                terms.files().directory(),
                terms.warnings()));
  }

  /** Refuses a bad address, and contacts nothing. */
  static Outlets outlets(SendRequest request) {
    if (request.forEvents()) {
      Targets.Opener opener = Targets.of(request.target(), request.actualFormat());
      return (trail, source) ->
          new EventOutlet(opener, trail::recordsOf, request.wholeDocuments() ? source : null);
    }
    Outlet.to(request.target()).close();
    return (_, _) -> Outlet.to(request.target());
  }

  @Override
  void keep(Crew keepers) {
    keepers.start(() -> throttle.watch(terms.warnings()));
    keepers.start(this::measure);
    keepers.start(() -> {
      Identity source = outline.beginning().orElseThrow().source();
      try {
        reading.run(
            () -> {
              Ends.requireSame(feed.source(), source, Ends.sourceReplaced(terms.files().name()));
              sender.run(reading::recovered);
            },
            ServerError::passes);
      } catch (Halt stop) {
        // What was read before it is shipped first.
        terms.warnings().accept(String.valueOf(stop.getMessage()));
        halt = stop;
      }
      readAll = true;
    });
  }

  private void measure() throws InterruptedException {
    while (!Thread.currentThread().isInterrupted()) {
      try {
        lag = feed.lagOf(outline.position());
        headroom.measure(feed, outline.position());
      } catch (ServerError _) {
        // The sender meets the same trouble, and reports it.
        lag = null;
      }
      Thread.sleep(MEASURE_EVERY);
    }
  }

  @Override
  void limit(Throttle.Limits limits) {
    throttle.limit(limits);
  }

  @Override
  Work start(boolean again) {
    return new Shipment();
  }

  private final class Shipment extends Work {
    private final Lookup lookup = new Lookup();
    private volatile boolean open;

    Shipment() {
      begin(() -> {
        Outlet outlet = outlets.make(trail, this::readNow);
        atClose(outlet::close);
        try {
          ship(outlet);
        } catch (IOException failed) {
          throw new Setback(
              request.target()
                  + " does not take the changes ("
                  + Objects.requireNonNullElse(
                      failed.getMessage(), failed.getClass().getSimpleName())
                  + ")");
        }
      });
    }

    private void ship(Outlet outlet) throws IOException, InterruptedException {
      long first = outlet.open(trail.id(), outline.acknowledged());
      if (first > trail.next() || !trail.holds(first)) {
        throw new Halt(
            request.target()
                + " needs frame "
                + first
                + ", which this job does not have: one end was reset or restored. Start over after"
                + " `oxbow reset` at both.");
      }
      open = true;
      TrailReader reader = trail.readerFrom(first);
      while (!ending) {
        boolean last = readAll;
        boolean caughtUp = sender.isCaughtUp() && (last || !request.hasGoal());
        Optional<Frame> frame = trail.take(reader, IDLE_LOOK);
        outline.acknowledge(outlet.acknowledged());
        if (frame.isPresent()) {
          outlet.send(frame.get());
        } else if (last && outline.acknowledged() == trail.next() - 1) {
          Optional.ofNullable(halt)
              .ifPresent(stop -> {
                throw stop;
              });
          goalReached = true;
          return;
        } else {
          outlet.rest(caughtUp);
        }
      }
    }

    private Lookup.Found readNow(UUID collection, List<Key> keys) {
      Namespace name =
          outline
              .part(collection)
              .map(part -> part.spec().storage(part.spec().sourceName()))
              .orElse(null);
      try (Session session = feed.source().openSession()) {
        Doc committed = feed.source().server().majorityAfter(outline.position().timestamp());
        return name == null
            ? new Lookup.Found(keys, Map.of(), Set.of())
            : lookup.read(
                session,
                name.database(),
                keys,
                some ->
                    Commands.find(name.collection(), Key.anyOf(some))
                        .put("readConcern", committed));
      }
    }

    @Override
    boolean show() {
      return open;
    }
  }

  /**
   * The supervisor's thread is never interrupted, which makes it the one to write the outline's
   * file.
   */
  @Override
  Status status() {
    trail.release(outline.commit() + 1);
    long unshipped = trail.next() - 1 - outline.acknowledged();
    Optional<String> stall =
        trail
            .stall()
            .or(() -> reading.trouble().map(trouble -> "a retry: " + trouble.getMessage()))
            .or(feed.source()::stall);
    Optional<String> waiting =
        throttle
            .hold()
            .or(() ->
                Optional.of(request.target() + " to take " + unshipped + " frames")
                    .filter(_ -> unshipped > USUALLY_IN_FLIGHT));
    return Status.ofTunnelEnd(
        terms.files().name(),
        hindrance,
        stall,
        waiting,
        lag,
        unshipped == 0 && outline.isConsistent(),
        outline.changes(),
        outline.position(),
        terms.warnings(),
        new Status.Spooled(trail.bytes(), headroom.seconds()),
        outline.parts().stream().map(this::summary).toList());
  }

  private Status.Collection summary(Outline.Part part) {
    long copied = part.ranges().stream().mapToLong(Range::documents).sum();
    long dirty = outline.dirtyKeys(part.spec().id());
    return new Status.Collection(
        part.spec().namespace().toString(),
        !part.copied() ? Phase.COPYING : dirty > 0 ? Phase.CATCHING_UP : Phase.FOLLOWING,
        copied,
        part.copied() ? copied : Math.max(copied, part.expected()),
        0,
        dirty,
        part.spec().secondaryIndexes().size(),
        Status.Changes.NONE,
        null);
  }
}
