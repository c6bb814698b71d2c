package dev.oxbow.capture;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.capture.SourceModel.Tracked;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Ddl;
import dev.oxbow.flow.Event;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * Finds what the stream does not report, by comparing a survey with the model once the stream has
 * reached it: the collections of a widened selection, and in old change streams most DDL.
 */
final class Reconciler {
  private static final Duration SHORTEST_INTERVAL = Duration.ofSeconds(2);

  /** So that surveys take at most a tenth of the time. */
  private static final int INTERVAL_PER_SURVEY = 10;

  private static final List<String> MODIFIABLE =
      List.of("validator", "validationLevel", "validationAction");

  private final Feed feed;
  private final SourceModel model;
  private final Survey survey;
  private final DdlFollower follower;
  private final DdlPolicy policy;
  private boolean wanted;
  private long dueAtNanos = System.nanoTime();
  private Survey.@Nullable Result held;
  private long heldUntil;

  Reconciler(
      Capture.Settings settings,
      Feed feed,
      SourceModel model,
      Survey survey,
      DdlFollower follower) {
    this.feed = feed;
    this.model = model;
    this.survey = survey;
    this.follower = follower;
    this.policy = settings.policy();
    this.wanted = settings.widened() || feed.missesDdl();
  }

  /** To be called between the times of the stream. Returns what the target is to be told. */
  List<Event> advance(Position position) throws InterruptedException {
    if (wanted && held == null && System.nanoTime() - dueAtNanos >= 0) {
      long began = System.nanoTime();
      held = survey.take();
      heldUntil = feed.newest();
      dueAtNanos =
          System.nanoTime()
              + Math.max(
                  SHORTEST_INTERVAL.toNanos(), INTERVAL_PER_SURVEY * (System.nanoTime() - began));
    }
    Survey.Result found = held;
    if (found == null || !position.covers(heldUntil)) {
      return List.of();
    }
    held = null;
    // After DDL, the survey and the model no longer speak of the same moment.
    if (follower.lastCommand() > found.began()) {
      dueAtNanos = System.nanoTime();
      return List.of();
    }
    wanted = feed.missesDdl();
    follower.noticedAt(found.began());
    var events = new ArrayList<Event>();
    found.collections().forEach(spec -> events.addAll(reconcile(spec)));
    if (feed.missesDdl()) {
      Set<Namespace> names = Set.copyOf(found.seen());
      model.all().stream()
          .filter(one -> one.spec.isView() && !names.contains(one.spec.sourceName()))
          .forEach(view -> events.add(follower.leave(view)));
    }
    events.add(new Marker.Surveyed(wanted ? found.began() : Long.MAX_VALUE));
    return List.copyOf(events);
  }

  private List<Ddl> reconcile(CollectionSpec now) {
    Tracked tracked = model.named(now.sourceName());
    if (tracked == null) {
      return List.of(follower.enter(now, null));
    }
    if (!feed.missesDdl()) {
      return List.of();
    }
    if (now.isView()) {
      return follower.define(now.sourceName(), Optional.of(now));
    }
    CollectionSpec before = tracked.spec;
    String[] modifiable = MODIFIABLE.toArray(String[]::new);
    if (!now.options()
        .without(modifiable)
        .build()
        .equals(before.options().without(modifiable).build())) {
      return List.of(follower.enter(now, tracked));
    }
    List<String> gone =
        before.secondaryIndexes().stream()
            .filter(index -> !now.indexes().contains(index))
            .map(CollectionSpec::indexName)
            .toList();
    List<Doc> added =
        now.secondaryIndexes().stream().filter(index -> !before.indexes().contains(index)).toList();
    DocBuilder changed = Doc.builder();
    for (String option : MODIFIABLE) {
      if (!valueOf(now, option).equals(valueOf(before, option))) {
        changed.addAll(valueOf(now, option));
      }
    }
    Doc arguments = changed.build();
    if ((gone.isEmpty() && added.isEmpty() && arguments.isEmpty())
        || !follower.permits(policy.others(), "a change of indexes or options", now.sourceName())) {
      return List.of();
    }
    var changes = new ArrayList<>(follower.dropIndexes(tracked, gone));
    changes.addAll(follower.build(tracked, added));
    if (!arguments.isEmpty()) {
      changes.addAll(follower.modify(tracked, arguments));
    }
    return List.copyOf(changes);
  }

  private static Doc valueOf(CollectionSpec spec, String option) {
    Doc usual = Doc.json("{validator: {}, validationLevel: 'strict', validationAction: 'error'}");
    return Doc.builder()
        .add(Objects.requireNonNullElse(spec.options().find(option), usual.get(option)))
        .build();
  }
}
