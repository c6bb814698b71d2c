package dev.oxbow.twoway;

import dev.oxbow.apply.Mender;
import dev.oxbow.bson.Doc;
import dev.oxbow.failure.Halt;
import dev.oxbow.flow.CollectionSpec;
import dev.oxbow.flow.Namespace;
import dev.oxbow.flow.Position;
import dev.oxbow.mongo.Catalog;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * The rule for DDL. What adds is carried either way: collections, views and indexes. What takes
 * away is not, since the other side may have written there meanwhile: after a drop or a rename,
 * that collection waits until the operator has done the same on the other side.
 */
final class SharedCatalog {
  private final Shore source;
  private final Shore target;
  private final boolean waitsForDrops;

  /**
   * On each side, the earliest drop or rename that has met its match, and that a restart could see
   * again.
   */
  private final Map<Shore, Long> matched = new HashMap<>();

  private final Map<Shore, Position> matchedBy = new HashMap<>();

  /** Counts the drops and renames that both sides have done. */
  long matches;

  SharedCatalog(Shore source, Shore target, boolean waitsForDrops) {
    this.source = source;
    this.target = target;
    this.waitsForDrops = waitsForDrops;
  }

  /** Why this collection cannot be carried both ways, if it cannot. */
  static Optional<String> obstacle(CollectionSpec spec) {
    return spec.takesTransactions()
        ? Optional.empty()
        : Optional.of(
            spec.sourceName()
                + " cannot be carried both ways: no transaction can write it, so Oxbow could not"
                + " tell its own writes from others'. Leave it out with --exclude.");
  }

  boolean isWaiting(Namespace name) {
    return source.reshuffled.containsKey(name) || target.reshuffled.containsKey(name);
  }

  Optional<String> waitingOn() {
    return Stream.of(source, target)
        .flatMap(shore ->
            shore.reshuffled.keySet().stream()
                .map(name ->
                    "the operator: "
                        + shore.local(name)
                        + " was dropped or renamed on the "
                        + shore.deployment().side()
                        + ". Do the same on the "
                        + other(shore).deployment().side()
                        + ", or resume with --drops skip."))
        .findFirst();
  }

  void follow() throws InterruptedException {
    for (Shore shore : List.of(source, target)) {
      for (Namespace name : List.copyOf(shore.reshuffled.keySet())) {
        match(shore, name);
      }
    }
    for (Shore shore : List.of(source, target)) {
      for (Namespace name : List.copyOf(shore.grown.keySet())) {
        if (!isWaiting(name)) {
          shore.survey.find(shore.local(name)).ifPresent(spec -> carry(spec, other(shore)));
          shore.grown.remove(name);
        }
      }
    }
  }

  private void match(Shore shore, Namespace name) throws InterruptedException {
    Shore other = other(shore);
    boolean absent =
        !shore.renamedTo.contains(name)
            && new Catalog(other.deployment()).find(other.local(name)).isEmpty();
    other.pull();
    if (absent || other.reshuffled.containsKey(name) || !waitsForDrops) {
      matches++;
      for (Shore each : List.of(source, target)) {
        matched.merge(
            each,
            Objects.requireNonNullElse(each.reshuffled.remove(name), Long.MAX_VALUE),
            Math::min);
        matchedBy.put(each, each.pulled());
        each.renamedTo.remove(name);
      }
    }
  }

  private static void carry(CollectionSpec spec, Shore to) {
    obstacle(spec)
        .ifPresent(obstacle -> {
          throw new Halt(obstacle);
        });
    var catalog = new Catalog(to.deployment());
    Optional<Catalog.Entry> present = catalog.find(spec.namespace());
    var mender =
        new Mender(
            to.deployment(),
            spec,
            present.map(Catalog.Entry::uuid).orElseGet(() -> Mender.create(to.deployment(), spec)));
    if (present.isEmpty() && spec.options().has("expireAfterSeconds")) {
      mender.modify(Doc.builder().add(spec.options().get("expireAfterSeconds")).build());
    }
    List<String> built =
        spec.isView()
            ? List.of()
            : catalog.indexes(spec.namespace()).committed().stream()
                .map(CollectionSpec::indexName)
                .toList();
    spec.secondaryIndexes().stream()
        .filter(index -> !built.contains(CollectionSpec.indexName(index)))
        .forEach(index -> mender.build(index, false));
  }

  /** Up to here, the other side has all that this one has done. */
  Position shippedThrough(Shore shore) {
    long oldest =
        Stream.concat(shore.grown.values().stream(), shore.reshuffled.values().stream())
            .reduce(shore.unshipped.oldest(), Math::min);
    return oldest == Long.MAX_VALUE ? shore.pulled() : Position.before(oldest);
  }

  /**
   * Where a restart may begin on each side: it must see both halves of a drop or a rename, or
   * neither.
   */
  Position restartAt(Shore shore) {
    if (matchedBy.entrySet().stream()
        .noneMatch(by -> by.getValue().isAfter(shippedThrough(by.getKey())))) {
      matched.clear();
      matchedBy.clear();
    }
    Position shipped = shippedThrough(shore);
    long held = matched.getOrDefault(shore, Long.MAX_VALUE);
    return held <= shipped.timestamp() ? Position.before(held) : shipped;
  }

  private Shore other(Shore shore) {
    return shore.equals(source) ? target : source;
  }
}
