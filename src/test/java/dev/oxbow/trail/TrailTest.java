package dev.oxbow.trail;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.failure.Refusal;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

class TrailTest {
  private static final UUID ID = new UUID(1, 2);
  private static final Packer PLAIN = new Packer(null);

  @TempDir Path directory;

  private static List<Doc> recordsOf(int frame) {
    return List.of(
        Doc.json(
            "{type: 'insert', secret: 'find me', frame: %d, nested: {list: [1, 'two', {three: 3.0}]}}"
                .formatted(frame)),
        Doc.json("{type: 'passed'}"));
  }

  private Segments segments() {
    return Segments.ofTrail(directory.resolve("trail"));
  }

  private TrailWriter writer(long segmentBytes) throws IOException {
    return new TrailWriter(segments(), 1, segmentBytes, false);
  }

  private void write(Packer packer, int frames, long segmentBytes) throws IOException {
    TrailWriter writer = writer(segmentBytes);
    for (int i = 0; i < frames; i++) {
      writer.append(
          packer.frame(ID, writer.next(), Packer.compress(recordsOf((int) writer.next()))));
    }
  }

  /** Checks each frame that is given out, and returns how many there were. */
  private int read(Packer packer, int from) throws IOException {
    var reader = new TrailReader(segments(), from);
    int number = from;
    for (var frame = reader.next(); frame.isPresent(); frame = reader.next()) {
      assertThat(packer.records(frame.get())).isEqualTo(recordsOf(number++));
    }
    return number - from;
  }

  @Test
  void framesCrossSegmentsAndOnlyTheOwnerMayReadThem() throws IOException {
    write(PLAIN, 20, 500);
    assertThat(segments().list()).hasSizeGreaterThan(3);
    assertThat(List.of(read(PLAIN, 1), read(PLAIN, 14))).containsExactly(20, 7);
    assertThat(PosixFilePermissions.toString(Files.getPosixFilePermissions(segments().pathOf(1))))
        .isEqualTo("rw-------");
    Files.delete(segments().pathOf(segments().list().higher(1L)));
    var reader = new TrailReader(segments(), segments().list().higher(1L) - 1);
    assertThat(reader.next()).isEmpty();
    assertThat(reader.gap()).isPresent();
  }

  @Test
  void lastFrameThatIsTornAnywhereIsWrittenAgain() throws IOException {
    write(PLAIN, 2, 10_000);
    long whole = Files.size(segments().pathOf(1));
    write(PLAIN, 1, 10_000);
    byte[] bytes = Files.readAllBytes(segments().pathOf(1));
    for (int cut = (int) whole; cut < bytes.length - 1; cut++) {
      // A power cut can leave the length, and zeros.
      Files.write(
          segments().pathOf(1),
          Arrays.copyOf(
              Arrays.copyOf(bytes, cut),
              cut % 2 == 0 || cut > bytes.length - 12 ? cut : bytes.length));
      write(PLAIN, 1, 10_000);
      assertThat(read(PLAIN, 1)).isEqualTo(3);
    }
  }

  @Test
  void damageElsewhereIsNamedByFileAndOffset() throws IOException {
    write(PLAIN, 1, 10_000);
    long offset = Files.size(segments().pathOf(1));
    write(PLAIN, 2, 10_000);
    byte[] bytes = Files.readAllBytes(segments().pathOf(1));
    bytes[(int) offset + 60] ^= 1;
    Files.write(segments().pathOf(1), bytes);
    assertThatThrownBy(() -> read(PLAIN, 1))
        .hasMessageContaining(segments().pathOf(1) + ", offset " + offset);
    assertThatThrownBy(() -> writer(10_000)).isInstanceOf(Damage.class);
  }

  @Test
  void encryptedTrailOpensOnlyWithItsKey() throws IOException {
    var keyed = new Packer("sixteen letters or more");
    write(keyed, 2, 10_000);
    assertThat(read(keyed, 1)).isEqualTo(2);
    assertThat(Files.readString(segments().pathOf(1), StandardCharsets.ISO_8859_1))
        .doesNotContain("find me");
    assertThatThrownBy(() -> read(PLAIN, 1)).hasMessageContaining("Set OXBOW_TRAIL_KEY");
    assertThatThrownBy(() -> read(new Packer("sixteen other letters"), 1))
        .hasMessageContaining("does not open");
  }

  /** Half of the mutants get valid checksums, and so reach the decompressor and the records. */
  @Test
  @Timeout(60)
  void mutatedFramesAreRefusedOrWellFormedInBoundedMemory() throws IOException {
    var random = new Random(Long.getLong("seed", 1));
    var thread = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
    write(PLAIN, 3, 10_000);
    byte[] file = Files.readAllBytes(segments().pathOf(1));
    int refused = 0;
    int rounds = Integer.getInteger("mutants", 6000);
    for (int round = 0; round < rounds; round++) {
      long allocated = thread.getCurrentThreadAllocatedBytes();
      try {
        if (round % 2 == 0) {
          Files.write(segments().pathOf(1), mutated(file, random));
          assertThat(read(PLAIN, 1)).isLessThanOrEqualTo(3);
        } else {
          byte[] plain = mutated(recordsOf(1).getFirst().toByteArray(), random);
          byte[] stored =
              round % 4 == 1 ? Zstd.compress(plain) : mutated(Zstd.compress(plain), random);
          byte[] frame =
              Frame.begin(
                  ID, 1, 0, round % 100 == 3 ? random.nextInt() : plain.length, stored.length);
          System.arraycopy(stored, 0, frame, Frame.HEADER_BYTES, stored.length);
          PLAIN.records(Frame.parse(Frame.seal(frame).bytes(), "here")).forEach(TrailTest::walk);
        }
      } catch (Damage | Refusal _) {
        refused++;
      }
      assertThat(thread.getCurrentThreadAllocatedBytes() - allocated)
          .isLessThan(Frame.MOST_BYTES + (16 << 20));
    }
    assertThat(refused).isBetween(rounds / 2, rounds - 1);
  }

  private static void walk(Doc document) {
    for (Field field : document) {
      assertThat(field.valueBytes().length).isLessThan(document.size());
      if (field.isContainer()) {
        walk(field.asDoc());
      }
    }
  }

  private static byte[] mutated(byte[] original, Random random) {
    byte[] bytes =
        Arrays.copyOf(
            original,
            random.nextInt(8) == 0 ? 1 + random.nextInt(original.length) : original.length);
    for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
      bytes[random.nextInt(bytes.length)] = (byte) (random.nextBoolean() ? random.nextInt() : -1);
    }
    return bytes;
  }

  @Test
  void formatOneOpensWhole() {
    byte[] stored =
        HexFormat.of()
            .parseHex(
                "4f58545200010000000000000000000100000000000000020000000000000007000000160000001f30ef23d5c3c475df28b52ffd2016b1000016000000027479706500070000007061737365640000");
    assertThat(PLAIN.records(Frame.parse(stored, "here")))
        .containsExactly(Doc.json("{type: 'passed'}"));
    assertThat(Frame.parse(stored, "here"))
        .extracting(Frame::trail, Frame::number)
        .containsExactly(ID, 7L);
  }
}
