package dev.oxbow.trail;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Wellformed;
import dev.oxbow.failure.Halt;
import dev.oxbow.failure.Refusal;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.SecureRandom;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.ConcurrentHashMap;
import javax.crypto.Cipher;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.GCMParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Turns records into frames and back: it compresses them, and encrypts them if there is a key. Any
 * thread may use it.
 */
public final class Packer {
  public static final String KEY_VARIABLE = "OXBOW_TRAIL_KEY";

  private static final int LEVEL = 1;
  private static final int SHORTEST_SECRET = 16;
  private static final int KEY_ITERATIONS = 200_000;
  private static final int NONCE_BYTES = 12;
  private static final int TAG_BYTES = 16;

  private final @Nullable String secret;
  private final Map<UUID, SecretKeySpec> keys = new ConcurrentHashMap<>();
  private final SecureRandom random = new SecureRandom();

  /** Records that are compressed, and wait for their number. */
  public static final class Packed {
    private final byte[] compressed;
    private final int plainLength;

    private Packed(byte[] compressed, int plainLength) {
      this.compressed = compressed;
      this.plainLength = plainLength;
    }
  }

  /**
   * @param secret null for a trail in the clear
   */
  public Packer(@Nullable String secret) {
    if (secret != null && secret.length() < SHORTEST_SECRET) {
      throw new Refusal(
          KEY_VARIABLE
              + " is too short. Give it "
              + SHORTEST_SECRET
              + " characters or more, or unset it.");
    }
    this.secret = secret;
  }

  public static Packer fromEnvironment() {
    return new Packer(System.getenv(KEY_VARIABLE));
  }

  public static Packed compress(List<Doc> records) {
    long length = records.stream().mapToLong(Doc::size).sum();
    if (length > Frame.MOST_BYTES) {
      throw new Halt(
          "One frame of the trail holds "
              + (Frame.MOST_BYTES >> 20)
              + " MB, and these collections' definitions take more. Split the selection.");
    }
    byte[] plain = new byte[(int) length];
    ByteBuffer into = ByteBuffer.wrap(plain);
    records.forEach(record -> into.put(record.asBuffer()));
    return new Packed(Zstd.compress(plain, LEVEL), plain.length);
  }

  public Frame frame(UUID trail, long number, Packed packed) {
    int length = packed.compressed.length;
    if (secret == null) {
      byte[] bytes = Frame.begin(trail, number, 0, packed.plainLength, length);
      System.arraycopy(packed.compressed, 0, bytes, Frame.HEADER_BYTES, length);
      return Frame.seal(bytes);
    }
    byte[] bytes =
        Frame.begin(
            trail, number, Frame.ENCRYPTED, packed.plainLength, NONCE_BYTES + length + TAG_BYTES);
    byte[] nonce = new byte[NONCE_BYTES];
    random.nextBytes(nonce);
    System.arraycopy(nonce, 0, bytes, Frame.HEADER_BYTES, NONCE_BYTES);
    try {
      cipher(Cipher.ENCRYPT_MODE, trail, bytes)
          .doFinal(packed.compressed, 0, length, bytes, Frame.HEADER_BYTES + NONCE_BYTES);
    } catch (GeneralSecurityException missing) {
      throw new IllegalStateException(missing);
    }
    return Frame.seal(bytes);
  }

  /** The records are slices of one array, and each is well-formed BSON. */
  public List<Doc> records(Frame frame) {
    byte[] bytes = frame.bytes();
    int from = Frame.HEADER_BYTES;
    if (frame.isEncrypted() != (secret != null)) {
      throw new Refusal(
          secret == null
              ? "The trail is encrypted. Set " + KEY_VARIABLE + " to its key."
              : "The trail is not encrypted at "
                  + frame.where
                  + ", though "
                  + KEY_VARIABLE
                  + " is set. Unset it, if that is as it should be.");
    }
    if (secret != null) {
      try {
        bytes =
            cipher(Cipher.DECRYPT_MODE, frame.trail(), bytes)
                .doFinal(bytes, from + NONCE_BYTES, bytes.length - from - NONCE_BYTES);
        from = 0;
      } catch (GeneralSecurityException | IllegalArgumentException _) {
        throw new Refusal(
            KEY_VARIABLE
                + " does not open the trail at "
                + frame.where
                + ". Set it to the key that the trail was written with.");
      }
    }
    byte[] plain = new byte[frame.plainLength()];
    try {
      if (Zstd.decompressByteArray(plain, 0, plain.length, bytes, from, bytes.length - from)
          != plain.length) {
        throw new Damage(frame.where, "the frame is shorter than it says");
      }
    } catch (ZstdException _) {
      throw new Damage(frame.where, "the frame does not decompress");
    }
    return Wellformed.documentsIn(plain)
        .orElseThrow(() -> new Damage(frame.where, "a record is not BSON"));
  }

  private Cipher cipher(int mode, UUID trail, byte[] frame) throws GeneralSecurityException {
    Cipher cipher = Cipher.getInstance("AES/GCM/NoPadding");
    cipher.init(
        mode,
        keys.computeIfAbsent(trail, this::derive),
        new GCMParameterSpec(8 * TAG_BYTES, frame, Frame.HEADER_BYTES, NONCE_BYTES));
    cipher.updateAAD(frame, 0, Frame.SIGNED_BYTES);
    return cipher;
  }

  private SecretKeySpec derive(UUID trail) {
    var recipe =
        new PBEKeySpec(
            Objects.requireNonNull(secret).toCharArray(),
            trail.toString().getBytes(StandardCharsets.US_ASCII),
            KEY_ITERATIONS,
            256);
    try {
      return new SecretKeySpec(
          SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256").generateSecret(recipe).getEncoded(),
          "AES");
    } catch (GeneralSecurityException missing) {
      throw new IllegalStateException(missing);
    }
  }
}
