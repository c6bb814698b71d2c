package dev.oxbow.bson;

/**
 * Tells the documents that a server's expressions pass on untouched, and whose changes its diffs
 * describe truly: no name twice or with a dot or a dollar, no misnumbered array, no rare type.
 */
public final class Plain {
  private static final int MOST_DEPTH = 16;
  private static final int MOST_FIELDS = 256;

  /** Generic data, and the old and new UUIDs, as bits. */
  private static final int BINARY_SUBTYPES = 0b11001;

  /** The hashes of the names in each open document. */
  private final int[] names = new int[MOST_FIELDS];

  /** For one thread at a time. */
  public boolean is(Doc document) {
    return isDocument(document, 0, 0);
  }

  private boolean isDocument(Doc document, int depth, int firstName) {
    int next = firstName;
    long met = 0;
    for (Field field : document) {
      int hash = 0;
      for (int at = field.start + 1; at < field.value - 1; at++) {
        byte letter = field.bytes[at];
        if (letter == '.' || letter == '$') {
          return false;
        }
        hash = 257 * hash + letter;
      }
      if (hash == 0
          || next == MOST_FIELDS
          || ((met & 1L << hash) != 0 && has(hash, firstName, next))) {
        return false;
      }
      met |= 1L << hash;
      names[next++] = hash;
      if (!isValue(field, depth, next)) {
        return false;
      }
    }
    return true;
  }

  private boolean has(int hash, int from, int to) {
    for (int at = from; at < to; at++) {
      if (names[at] == hash) {
        return true;
      }
    }
    return false;
  }

  private boolean isArray(Doc array, int depth, int firstName) {
    int index = 0;
    for (Field element : array) {
      if (!element.nameIs(Integer.toString(index++)) || !isValue(element, depth, firstName)) {
        return false;
      }
    }
    return true;
  }

  private boolean isValue(Field field, int depth, int firstName) {
    return switch (field.type()) {
      case DOUBLE, STRING, OBJECT_ID, BOOLEAN, DATE_TIME, NULL, INT32, INT64, DECIMAL128 -> true;
      case BINARY -> {
        int subtype = Byte.toUnsignedInt(field.bytes[field.value + Integer.BYTES]);
        yield subtype < Byte.SIZE && (BINARY_SUBTYPES >> subtype & 1) == 1;
      }
      case DOCUMENT -> depth < MOST_DEPTH && isDocument(field.asDoc(), depth + 1, firstName);
      case ARRAY -> depth < MOST_DEPTH && isArray(field.asDoc(), depth + 1, firstName);
      default -> false;
    };
  }
}
