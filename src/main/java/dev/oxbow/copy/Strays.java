package dev.oxbow.copy;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Key;
import dev.oxbow.capture.Throttle;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Catalog;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import dev.oxbow.select.Reshaper;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/** Finds the documents of an earlier copy that the source no longer has, or no longer wants. */
public final class Strays {
  private Strays() {}

  /** Makes their keys dirty. */
  static void doubt(Scan scan, Throttle throttle) throws InterruptedException {
    scan.target()
        .forEachEarlier(keys -> {
          Optional<Set<Key>> strays =
              Catalog.underCurrentName(
                  scan.name(),
                  name ->
                      among(
                          keys,
                          scan.source(),
                          new Namespace(scan.name().database(), name),
                          scan.reshaper(),
                          scan::guarded));
          scan.target().doubt(strays.orElse(Set.of()));
          throttle.pay(keys.size(), keys.stream().mapToLong(Key::size).sum());
        });
  }

  /**
   * Those of these keys that the source does not show.
   *
   * @param keys as the target has them
   * @param complete makes the command from the {@code find}
   */
  public static Set<Key> among(
      List<Key> keys,
      Deployment source,
      Namespace name,
      Reshaper reshaper,
      Function<DocBuilder, Doc> complete) {
    var strays = new HashSet<>(keys);
    DocBuilder find =
        Commands.find(name.collection(), reshaper.filterFor(keys))
            .put("projection", Doc.json("{_id: 1}"));
    source.forEach(
        name.database(),
        complete.apply(find),
        found -> strays.remove(reshaper.toTarget(found.id())));
    return strays;
  }
}
