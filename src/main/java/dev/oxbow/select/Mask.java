package dev.oxbow.select;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.stream.IntStream;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;
import org.bson.types.Decimal128;
import org.jspecify.annotations.Nullable;

/**
 * Replaces a value by another of its type and form, the same one wherever it appears. Different
 * values stay different, so joins and unique indexes survive. It can be undone with the key, which
 * is how a masked {@code _id} is found on the source again.
 */
final class Mask {
  private static final int SHORTEST_SECRET = 16;

  /** The fingerprint is stored on the target, so guessing a secret from it must be slow. */
  private static final int KEY_ITERATIONS = 200_000;

  private static final long EXACT_IN_A_DOUBLE = 1L << 53;
  private static final long FRACTION_BITS = (1L << 52) - 1;

  /** The characters that are exchanged among themselves. ASCII spaces and punctuation stay. */
  private record Alphabet(int first, int size) {
    static final List<Alphabet> ALL =
        List.of(
            new Alphabet('0', 10),
            new Alphabet('a', 26),
            new Alphabet('A', 26),
            new Alphabet(0x80, 0x780),
            new Alphabet(0x800, 0xD000),
            new Alphabet(0xE000, 0x2000),
            new Alphabet(0x10000, 0x100000));

    static Alphabet of(int letter) {
      for (Alphabet alphabet : ALL) {
        if (letter >= alphabet.first && letter < alphabet.first + alphabet.size) {
          return alphabet;
        }
      }
      return new Alphabet(letter, 1);
    }
  }

  private final Scrambler scrambler;

  private Mask(Scrambler scrambler) {
    this.scrambler = scrambler;
  }

  static Mask keyedBy(@Nullable String typed) {
    String secret = typed == null ? "" : typed.strip();
    if (secret.length() < SHORTEST_SECRET) {
      throw new Refusal(
          "Masks need a secret key of "
              + SHORTEST_SECRET
              + " characters or more. Set OXBOW_MASK_KEY, and keep it: the same key gives the same"
              + " masked values.");
    }
    try {
      var derivation =
          new PBEKeySpec(secret.toCharArray(), "oxbow masks".getBytes(UTF_8), KEY_ITERATIONS, 256);
      return new Mask(
          new Scrambler(
              SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                  .generateSecret(derivation)
                  .getEncoded()));
    } catch (GeneralSecurityException missing) {
      throw new IllegalStateException(missing);
    }
  }

  String fingerprint() {
    return HexFormat.of().formatHex(bytes(new byte[7], 0, 7, false));
  }

  /** Writes a field that is neither a document nor an array. */
  void write(Field field, boolean backwards, DocBuilder out) {
    byte[] value = field.valueBytes();
    out.addLike(
        field,
        switch (field.type()) {
          case STRING, SYMBOL, JAVASCRIPT -> text(field, value, backwards);
          case INT32 -> little(value).putInt((int) integer(field.asLong(), backwards)).array();
          case INT64 -> little(value).putLong(integer(field.asLong(), backwards)).array();
          case DOUBLE -> little(value).putDouble(real(field.asDouble(), backwards)).array();
          case DECIMAL128 -> decimal(value, backwards);
          // The low 40 bits, so a date stays within about 35 years.
          case DATE_TIME -> bytes(value, 0, 5, backwards);
          case OBJECT_ID, TIMESTAMP -> bytes(value, 0, value.length, backwards);
          // Subtype 2 repeats its length.
          case BINARY -> bytes(value, value[4] == 2 ? 9 : 5, value.length, backwards);
          case BOOLEAN -> new byte[1];
          case NULL, UNDEFINED, MIN_KEY, MAX_KEY -> value;
          case REGULAR_EXPRESSION,
              DB_POINTER,
              JAVASCRIPT_WITH_SCOPE,
              DOCUMENT,
              ARRAY,
              END_OF_DOCUMENT ->
              throw cannotMask(field, "is of the type " + field.type());
        });
  }

  private static Halt cannotMask(Field field, String why) {
    return new Halt(
        "A value of the masked field "
            + field.name()
            + " "
            + why
            + ", and cannot be masked. Correct it on the source, or drop that field in place of"
            + " masking it.");
  }

  private static ByteBuffer little(byte[] value) {
    return ByteBuffer.wrap(value).order(ByteOrder.LITTLE_ENDIAN);
  }

  private byte[] text(Field field, byte[] value, boolean backwards) {
    byte[] encoded = field.asString().getBytes(UTF_8);
    if (!Arrays.equals(encoded, 0, encoded.length, value, 4, value.length - 1)) {
      throw cannotMask(field, "is not valid UTF-8");
    }
    System.arraycopy(
        letters(field.asString(), false, backwards).getBytes(UTF_8), 0, value, 4, encoded.length);
    return value;
  }

  /** Upper and lower case move alike, so values that a case-blind index takes as equal stay so. */
  private String letters(String text, boolean number, boolean backwards) {
    int[] letters = text.codePoints().toArray();
    int[] firsts = new int[letters.length];
    int[] radixes = new int[letters.length];
    for (int i = 0; i < letters.length; i++) {
      Alphabet alphabet = number && i == 0 ? new Alphabet('1', 9) : Alphabet.of(letters[i]);
      firsts[i] = alphabet.first;
      radixes[i] = alphabet.size;
      letters[i] -= alphabet.first;
    }
    scrambler.permute(letters, radixes, backwards);
    Arrays.setAll(letters, i -> letters[i] + firsts[i]);
    return new String(letters, 0, letters.length);
  }

  /** Keeps the sign and the count of digits. */
  private BigInteger digits(BigInteger number, boolean backwards) {
    if (number.signum() == 0) {
      return number;
    }
    var masked = new BigInteger(letters(number.abs().toString(), true, backwards));
    return number.signum() < 0 ? masked.negate() : masked;
  }

  /** The result fits the same types as the number, so 5 joins 5.0 afterwards too. */
  private long integer(long number, boolean backwards) {
    BigInteger original = BigInteger.valueOf(number);
    BigInteger masked = digits(original, backwards);
    while (width(masked) != width(original)) {
      masked = digits(masked, backwards);
    }
    return masked.longValueExact();
  }

  private static int width(BigInteger number) {
    int bits = number.bitLength();
    return bits < 32 ? 32 : number.abs().bitLength() <= 53 ? 53 : bits < 64 ? 64 : 128;
  }

  private double real(double number, boolean backwards) {
    if (!Double.isFinite(number)) {
      return number;
    }
    if (isSmallWhole(number)) {
      return (double) integer((long) number, backwards);
    }
    double masked = number;
    do {
      long bits = Double.doubleToLongBits(masked);
      int[] fraction = new int[4];
      Arrays.setAll(fraction, i -> (int) (bits >>> (13 * i)) & 0x1FFF);
      scrambler.permute(fraction, new int[] {0x2000, 0x2000, 0x2000, 0x2000}, backwards);
      long result = bits & ~FRACTION_BITS;
      for (int i = 0; i < fraction.length; i++) {
        result |= (long) fraction[i] << (13 * i);
      }
      masked = Double.longBitsToDouble(result);
    } while (isSmallWhole(masked));
    return masked;
  }

  private static boolean isSmallWhole(double number) {
    return number == Math.rint(number) && Math.abs(number) < EXACT_IN_A_DOUBLE;
  }

  private byte[] decimal(byte[] value, boolean backwards) {
    var number =
        Decimal128.fromIEEE754BIDEncoding(little(value).getLong(8), little(value).getLong(0));
    if (!number.isFinite()) {
      return value;
    }
    var exact = new BigDecimal(number.toString());
    BigInteger unscaled = exact.unscaledValue();
    var masked =
        new Decimal128(
            new BigDecimal(
                unscaled.bitLength() < 64
                    ? BigInteger.valueOf(integer(unscaled.longValueExact(), backwards))
                    : wide(unscaled, backwards),
                exact.scale()));
    return little(value).putLong(masked.getLow()).putLong(masked.getHigh()).array();
  }

  private BigInteger wide(BigInteger number, boolean backwards) {
    BigInteger masked = digits(number, backwards);
    return masked.bitLength() < 64 ? wide(masked, backwards) : masked;
  }

  private byte[] bytes(byte[] value, int from, int to, boolean backwards) {
    int[] digits = IntStream.range(from, to).map(i -> value[i] & 0xFF).toArray();
    int[] radixes = new int[digits.length];
    Arrays.fill(radixes, 256);
    scrambler.permute(digits, radixes, backwards);
    for (int i = 0; i < digits.length; i++) {
      value[from + i] = (byte) digits[i];
    }
    return value;
  }
}
