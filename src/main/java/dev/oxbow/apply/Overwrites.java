package dev.oxbow.apply;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import java.util.List;
import java.util.stream.Gatherers;

/**
 * Gives many small documents their new versions by one statement, where a replacement takes one
 * each. The server logs only what differs, as the source did.
 */
final class Overwrites {
  /** Fewer would cost the server more than their replacements. */
  static final int FEWEST = 8;

  private static final int A_STATEMENT = 100;
  private static final List<Doc> LOOK_UP =
      List.of(
          Doc.json(
              "{$replaceWith: {$arrayElemAt: ['$$versions', {$indexOfArray: ['$$ids',"
                  + " '$_id']}]}}"));

  private Overwrites() {}

  /**
   * @param versions {@link Plain}, as must be the documents that they overwrite
   */
  static List<Doc> statements(List<Doc> versions) {
    int each = Math.ceilDiv(versions.size(), Math.ceilDiv(versions.size(), A_STATEMENT));
    return versions.stream()
        .gather(Gatherers.windowFixed(each))
        .map(Overwrites::statement)
        .toList();
  }

  private static Doc statement(List<Doc> versions) {
    List<Key> ids = versions.stream().map(Doc::id).toList();
    return Doc.builder(256 + versions.stream().mapToInt(version -> version.size() + 64).sum())
        .put("q", Key.anyOf(ids))
        .putDocs("u", LOOK_UP)
        .put("multi", true)
        .begin("c")
        .putKeys("ids", ids)
        .putDocs("versions", versions)
        .build();
  }
}
