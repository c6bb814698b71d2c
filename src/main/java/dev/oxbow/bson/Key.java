package dev.oxbow.bson;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Collection;
import java.util.zip.CRC32C;
import org.jspecify.annotations.Nullable;

/** An {@code _id} value, equal to another only in type and bytes: 6 and 6.0 are two keys. */
public final class Key {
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
   * The lane of this key. Keys that a server without a collation takes as equal share a lane.
   * Stored plans depend on this function, so a change to it needs a new ledger format.
   */
  public int lane(int lanes) {
    var hash = new CRC32C();
    digest(toDoc().first(), hash);
    // A CRC is linear, so its low bits alone would send regular ids to few lanes.
    return Math.floorMod((hash.getValue() * 0x9E3779B97F4A7C15L) >>> 33, lanes);
  }

  private static void digest(Field field, CRC32C hash) {
    switch (field.type()) {
      case INT32, INT64, DOUBLE, DECIMAL128 ->
          // Adding zero turns -0.0 into 0.0.
          hash.update(
              ByteBuffer.allocate(8).putLong(0, Double.doubleToLongBits(field.asDouble() + 0.0)));
      case DOCUMENT, ARRAY -> field.asDoc().forEach(child -> digest(child, hash));
      case JAVASCRIPT_WITH_SCOPE -> {}
      default -> hash.update(field.bytes, field.value, field.end - field.value);
    }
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
