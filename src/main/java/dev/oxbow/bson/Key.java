package dev.oxbow.bson;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.util.Arrays;
import java.util.Collection;
import java.util.HexFormat;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** An {@code _id} value, equal to another only in type and bytes: 6 and 6.0 are two keys. */
public final class Key {
  private static final int RANKED_BYTES = 256;
  private static final HexFormat HEX = HexFormat.of();

  /** The BSON type byte, then the value. */
  final byte[] typed;

  private int hash;

  /** The id that sorts last. */
  public static final Key LAST = Doc.json("{_id: {$maxKey: 1}}").id();

  Key(byte[] typed) {
    this.typed = typed;
  }

  /** The filter that finds the documents with these keys. */
  public static Doc anyOf(Collection<Key> keys) {
    return Doc.builder(64 + 24 * keys.size()).begin("_id").putKeys("$in", keys).build();
  }

  public int size() {
    return typed.length;
  }

  /** The same for every spelling of a whole number. */
  public Key byValue() {
    Field id = toDoc().first();
    return id.isNumber() && id.asDouble() == (double) id.asLong()
        ? Doc.builder().put("_id", id.asLong()).build().id()
        : this;
  }

  /** One character for each byte: a form that sorts and that a store can index. */
  public String exactText() {
    return new String(typed, ISO_8859_1);
  }

  /** The document {@code {_id: key}}. */
  public Doc toDoc() {
    return Doc.builder(size() + 16).put("_id", this).build();
  }

  /**
   * A text that sorts about as the server sorts keys of one type. Keys that a server without a
   * collation takes as equal have the same one. Stored plans depend on it, so a change needs a new
   * ledger format.
   */
  public String rank() {
    var rank = new StringBuilder();
    addRank(toDoc().first(), rank);
    return rank.substring(0, Math.min(rank.length(), 2 * RANKED_BYTES));
  }

  private static void addRank(Field field, StringBuilder rank) {
    switch (field.type()) {
      case INT32, INT64, DOUBLE, DECIMAL128 -> {
        // Adding zero turns -0.0 into 0.0.
        long bits = Double.doubleToLongBits(field.asDouble() + 0.0);
        rank.append(HEX.toHexDigits(bits < 0 ? ~bits : bits ^ Long.MIN_VALUE));
      }
      case DATE_TIME, TIMESTAMP -> rank.append(HEX.toHexDigits(field.asLong() ^ Long.MIN_VALUE));
      case DOCUMENT, ARRAY -> field.asDoc().forEach(child -> addRank(child, rank));
      case JAVASCRIPT_WITH_SCOPE -> {}
      case STRING, SYMBOL, BINARY -> addBytes(field, field.value + Integer.BYTES, rank);
      default -> addBytes(field, field.value, rank);
    }
  }

  private static void addBytes(Field field, int from, StringBuilder rank) {
    HEX.formatHex(rank, field.bytes, from, Math.min(field.end, from + RANKED_BYTES));
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Key key && Arrays.equals(typed, key.typed);
  }

  @Override
  public int hashCode() {
    if (hash == 0) {
      // Arrays.hashCode would give neighbouring integers and ObjectIds few distinct values.
      var sum = new CRC32C();
      sum.update(typed);
      hash = (int) sum.getValue();
    }
    return hash;
  }

  @Override
  public String toString() {
    return toDoc().toString();
  }

  public static Key fromExactText(String text) {
    return new Key(text.getBytes(ISO_8859_1));
  }
}
