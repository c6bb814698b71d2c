package dev.oxbow.bson;

import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Checks bytes that come from outside a server, so that no length in them points beyond its
 * document.
 */
public final class Wellformed {
  /** Twice what a server stores. */
  private static final int DEEPEST = 400;

  private Wellformed() {}

  /** The documents that lie end to end in these bytes, if that is all that they hold. */
  public static Optional<List<Doc>> documentsIn(byte[] bytes) {
    var documents = new ArrayList<Doc>();
    try {
      for (int at = 0; at < bytes.length; at += documents.getLast().size()) {
        if (!isDocument(bytes, at, bytes.length, 0)) {
          return Optional.empty();
        }
        documents.add(new Doc(bytes, at));
      }
    } catch (IndexOutOfBoundsException | IllegalArgumentException _) {
      return Optional.empty();
    }
    return Optional.of(documents);
  }

  private static boolean isDocument(byte[] bytes, int start, int limit, int depth) {
    int size = Doc.intAt(bytes, start);
    if (size < 5 || size > limit - start || depth > DEEPEST) {
      return false;
    }
    int last = start + size - 1;
    int at = start + 4;
    while (bytes[at] != 0) {

      var field = new Field(bytes, at);
      if (field.end < field.value
          || field.end > last
          || (field.isContainer() && !isDocument(bytes, field.value, field.end, depth + 1))) {
        return false;
      }
      at = field.end;
    }
    return at == last;
  }
}
