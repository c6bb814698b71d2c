package dev.oxbow.trail;

import dev.oxbow.failure.Refusal;
import java.nio.ByteBuffer;
import java.util.UUID;
import java.util.zip.CRC32C;

/**
 * The unit in which a trail is stored and sent: a header, and some records that are compressed
 * together. Whatever carries it needs neither the key nor the records.
 */
public final class Frame {
  public static final int HEADER_BYTES = 48;

  /** Room for a batch, and for a last record of twice the largest document. */
  public static final int MOST_BYTES = 64 << 20;

  static final int FORMAT = 1;
  static final int ENCRYPTED = 1;

  /** The part of the header that an encrypted payload vouches for. */
  static final int SIGNED_BYTES = 36;

  private static final int MAGIC = 0x4F585452;
  private static final int STORED_LENGTH_AT = 36;
  private static final int PAYLOAD_SUM_AT = 40;
  private static final int HEADER_SUM_AT = 44;

  private final ByteBuffer bytes;
  final String where;

  private Frame(byte[] bytes, String where) {
    this.bytes = ByteBuffer.wrap(bytes);
    this.where = where;
  }

  /** The header so far, with room for the payload after it. */
  static byte[] begin(UUID trail, long number, int flags, int plainLength, int storedLength) {
    byte[] bytes = new byte[HEADER_BYTES + storedLength];
    ByteBuffer.wrap(bytes)
        .putInt(MAGIC)
        .putShort((short) FORMAT)
        .putShort((short) flags)
        .putLong(trail.getMostSignificantBits())
        .putLong(trail.getLeastSignificantBits())
        .putLong(number)
        .putInt(plainLength)
        .putInt(storedLength);
    return bytes;
  }

  static Frame seal(byte[] bytes) {
    ByteBuffer.wrap(bytes)
        .putInt(PAYLOAD_SUM_AT, sum(bytes, HEADER_BYTES, bytes.length))
        .putInt(HEADER_SUM_AT, sum(bytes, 0, HEADER_SUM_AT));
    return new Frame(bytes, "a new frame");
  }

  static boolean startsAt(byte[] bytes, int at) {
    ByteBuffer header = ByteBuffer.wrap(bytes);
    return header.getInt(at) == MAGIC
        && header.getInt(at + HEADER_SUM_AT) == sum(bytes, at, at + HEADER_SUM_AT);
  }

  /** The length of the whole frame that starts with this header. */
  static int lengthOf(byte[] header, String where) {
    if (header.length < HEADER_BYTES || !startsAt(header, 0)) {
      throw new Damage(where, "no frame starts there, or its header fails its checksum");
    }
    ByteBuffer fields = ByteBuffer.wrap(header);
    if (fields.getShort(4) != FORMAT) {
      throw new Refusal(
          "The trail has format "
              + fields.getShort(4)
              + " at "
              + where
              + ", and this Oxbow reads format "
              + FORMAT
              + ". Use a newer Oxbow.");
    }
    if (Integer.compareUnsigned(fields.getInt(STORED_LENGTH_AT), 2 * MOST_BYTES) > 0
        || Integer.compareUnsigned(fields.getInt(32), MOST_BYTES) > 0) {
      throw new Damage(where, "the frame is larger than any can be");
    }
    return HEADER_BYTES + fields.getInt(STORED_LENGTH_AT);
  }

  /**
   * Checks both sums.
   *
   * @param where the place that an error is to name
   */
  public static Frame parse(byte[] bytes, String where) {
    if (lengthOf(bytes, where) != bytes.length
        || ByteBuffer.wrap(bytes).getInt(PAYLOAD_SUM_AT)
            != sum(bytes, HEADER_BYTES, bytes.length)) {
      throw new Damage(where, "the frame fails its checksum");
    }
    return new Frame(bytes, where);
  }

  private static int sum(byte[] bytes, int from, int to) {
    var sum = new CRC32C();
    sum.update(bytes, from, to - from);
    return (int) sum.getValue();
  }

  public UUID trail() {
    return new UUID(bytes.getLong(8), bytes.getLong(16));
  }

  /** They count from 1, with no gap. */
  public long number() {
    return bytes.getLong(24);
  }

  public boolean isEncrypted() {
    return (bytes.getShort(6) & ENCRYPTED) != 0;
  }

  int plainLength() {
    return bytes.getInt(32);
  }

  /** As it is stored. It must not be changed. */
  @SuppressWarnings("ByteBufferBackingArray") // The buffer wraps the whole array.
  public byte[] bytes() {
    return bytes.array();
  }
}
