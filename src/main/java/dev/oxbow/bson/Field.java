package dev.oxbow.bson;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.Objects;
import java.util.UUID;
import java.util.stream.IntStream;
import org.bson.BsonType;
import org.bson.BsonValue;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;

/** One element of a {@link Doc}: a type byte, a name and a value, all left in place. */
public final class Field {
  private static final int TWO_TEXTS = Integer.MIN_VALUE;
  private static final int UNKNOWN = TWO_TEXTS + 1;
  private static final long ONE_IN_EACH_BYTE = 0x0101010101010101L;
  private static final int[] SIZES =
      IntStream.range(0, 256).map(type -> sizeOf(BsonType.findByValue(type))).toArray();

  final byte[] bytes;
  final int start;
  final int value;
  final int end;

  /** Its helpers are static, so that the compiler need not allocate a field that is only passed. */
  Field(byte[] bytes, int start) {
    this.bytes = bytes;
    this.start = start;
    this.value = afterText(bytes, start + 1);
    this.end = value + valueSize(bytes, start, value);
  }

  /** Eight bytes at a time: a processor cannot foresee where a loop over single ones ends. */
  private static int afterText(byte[] bytes, int from) {
    int at = from;
    for (; at <= bytes.length - Long.BYTES; at += Long.BYTES) {
      long word = Doc.longAt(bytes, at);
      long zeros = (word - ONE_IN_EACH_BYTE) & ~word & (ONE_IN_EACH_BYTE << 7);
      if (zeros != 0) {
        return at + Long.numberOfTrailingZeros(zeros) / Byte.SIZE + 1;
      }
    }
    while (bytes[at] != 0) {
      at++;
    }
    return at + 1;
  }

  private static int valueSize(byte[] bytes, int start, int value) {
    int size = SIZES[Byte.toUnsignedInt(bytes[start])];
    return size >= 0
        ? size
        : size > UNKNOWN ? ~size + Doc.intAt(bytes, value) : rareSize(bytes, start, value);
  }

  private static int rareSize(byte[] bytes, int start, int value) {
    int type = Byte.toUnsignedInt(bytes[start]);
    if (SIZES[type] == UNKNOWN) {
      throw new IllegalArgumentException("unknown BSON type " + type);
    }
    return afterText(bytes, afterText(bytes, value)) - value;
  }

  /** The bytes of a value, or the complement of those that its stated length leaves out. */
  private static int sizeOf(@Nullable BsonType type) {
    return switch (type) {
      case null -> UNKNOWN;
      case END_OF_DOCUMENT, UNDEFINED, NULL, MIN_KEY, MAX_KEY -> 0;
      case BOOLEAN -> 1;
      case INT32 -> 4;
      case DOUBLE, DATE_TIME, TIMESTAMP, INT64 -> 8;
      case OBJECT_ID -> 12;
      case DECIMAL128 -> 16;
      case DOCUMENT, ARRAY, JAVASCRIPT_WITH_SCOPE -> ~0;
      case STRING, JAVASCRIPT, SYMBOL -> ~4;
      case BINARY -> ~5;
      case DB_POINTER -> ~16;
      case REGULAR_EXPRESSION -> TWO_TEXTS;
    };
  }

  public BsonType type() {
    return BsonType.findByValue(bytes[start]);
  }

  public boolean isContainer() {
    return type().isContainer();
  }

  public String name() {
    return new String(bytes, start + 1, value - start - 2, UTF_8);
  }

  /**
   * The name with one character for each byte, so that names that are not valid UTF-8 stay
   * distinct.
   */
  public String exactName() {
    return new String(bytes, start + 1, value - start - 2, ISO_8859_1);
  }

  public boolean nameIs(String ascii) {
    if (value - start - 2 != ascii.length()) {
      return false;
    }
    for (int i = 0; i < ascii.length(); i++) {
      if (bytes[start + 1 + i] != ascii.charAt(i)) {
        return false;
      }
    }
    return true;
  }

  /**
   * One of 64 bits, by its name's last byte, so a prefix does not change it. An empty name has them
   * all.
   */
  public long nameBit() {
    return value - start == 2 ? -1 : 1L << bytes[value - 2];
  }

  public boolean nameStartsWith(char ascii) {
    return bytes[start + 1] == ascii;
  }

  /** A name of one byte, or else zero. */
  public char letter() {
    return value - start == 3 ? (char) bytes[start + 1] : 0;
  }

  public Doc asDoc() {
    return new Doc(bytes, value);
  }

  public String asString() {
    return new String(bytes, value + 4, end - value - 5, UTF_8);
  }

  /** The bytes of a value, without its type. */
  public byte[] valueBytes() {
    return Arrays.copyOfRange(bytes, value, end);
  }

  public boolean isNumber() {
    return switch (type()) {
      case INT32, INT64, DOUBLE, DECIMAL128 -> true;
      default -> false;
    };
  }

  /** A number of any type, a date in milliseconds, or a timestamp's 64 bits. */
  public long asLong() {
    return switch (type()) {
      case INT32 -> Doc.intAt(bytes, value);
      case INT64, DATE_TIME, TIMESTAMP -> Doc.longAt(bytes, value);
      default -> (long) asDouble();
    };
  }

  public int asInt() {
    return Math.toIntExact(asLong());
  }

  public double asDouble() {
    return switch (type()) {
      case INT32, INT64 -> (double) asLong();
      case DOUBLE -> Double.longBitsToDouble(Doc.longAt(bytes, value));
      case DECIMAL128 ->
          Decimal128.fromIEEE754BIDEncoding(Doc.longAt(bytes, value + 8), Doc.longAt(bytes, value))
              .doubleValue();
      default -> throw new IllegalStateException(name() + " is not a number");
    };
  }

  /** Truth as the server judges an option, where {@code unique: 1} counts. */
  public boolean isTrue() {
    return switch (type()) {
      case BOOLEAN -> bytes[value] != 0;
      case INT32, INT64, DOUBLE, DECIMAL128 -> asDouble() != 0;
      case NULL, UNDEFINED -> false;
      default -> true;
    };
  }

  public UUID asUuid() {
    return new UUID(
        Long.reverseBytes(Doc.longAt(bytes, value + 5)),
        Long.reverseBytes(Doc.longAt(bytes, value + 13)));
  }

  /** The value alone, as the driver has it. */
  public BsonValue toBson() {
    return Objects.requireNonNull(asKey().toDoc().toBson().get("_id"));
  }

  public Key asKey() {
    byte[] typed = Arrays.copyOfRange(bytes, value - 1, end);
    typed[0] = bytes[start];
    return new Key(typed);
  }
}
