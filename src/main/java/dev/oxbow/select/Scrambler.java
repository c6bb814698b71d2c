package dev.oxbow.select;

import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * A keyed permutation of sequences of digits, each with its own radix: a Feistel network on
 * HMAC-SHA-256.
 */
final class Scrambler {
  private static final String ALGORITHM = "HmacSHA256";
  private static final int ROUNDS = 8;

  private final Mac keyed;

  Scrambler(byte[] key) {
    try {
      keyed = Mac.getInstance(ALGORITHM);
      keyed.init(new SecretKeySpec(key, ALGORITHM));
    } catch (GeneralSecurityException missing) {
      throw new IllegalStateException(missing);
    }
  }

  /** Permutes the digits in place, or undoes that. */
  void permute(int[] digits, int[] radixes, boolean backwards) {
    Mac mac = ownMac();
    for (int step = 0; step < ROUNDS; step++) {
      int round = backwards ? ROUNDS - 1 - step : step;
      ByteBuffer input = ByteBuffer.allocate(4 + 8 * digits.length).putInt(round);
      for (int i = 0; i < digits.length; i++) {
        input.putInt(radixes[i]).putInt(i % 2 == round % 2 ? 0 : digits[i]);
      }
      ByteBuffer noise = ByteBuffer.wrap(mac.doFinal(input.array()));
      for (int i = round % 2; i < digits.length; i += 2) {
        if (!noise.hasRemaining()) {
          noise = ByteBuffer.wrap(mac.doFinal(noise.array()));
        }
        int shift = Integer.remainderUnsigned(noise.getInt(), radixes[i]);
        digits[i] = Math.floorMod(digits[i] + (backwards ? -shift : shift), radixes[i]);
      }
    }
  }

  private Mac ownMac() {
    try {
      return (Mac) keyed.clone();
    } catch (CloneNotSupportedException missing) {
      throw new IllegalStateException(missing);
    }
  }
}
