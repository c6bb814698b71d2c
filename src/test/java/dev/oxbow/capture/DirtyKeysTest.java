package dev.oxbow.capture;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Marker;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import java.util.UUID;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class DirtyKeysTest {
  private static final UUID COLLECTION = UUID.randomUUID();
  private static final int GROUPS = Integer.getInteger("dirtyGroups", 300);

  private static List<Key> nextKeys(Random random) {
    return Stream.generate(
            () -> Doc.builder().put("_id", new UUID(random.nextLong(), 0)).build().id())
        .limit(1000)
        .toList();
  }

  @Test
  void keysGoToDiskAndComeBackOldestFirst(@TempDir Path directory) throws Exception {
    Path file = directory.resolve("keys");
    try (var dirty = new DirtyKeys(file)) {
      var adding = new Random(1);
      for (int i = 0; i < GROUPS; i++) {
        Marker.Dirty.of(COLLECTION, nextKeys(adding)).forEach(dirty::addWithKeys);
      }
      assertThat(Files.size(file)).isBetween(GROUPS * 10_000L, GROUPS * 2_000_000L);

      var settling = new Random(1);
      for (int i = 0; i < GROUPS; i++) {
        List<Key> oldest = dirty.oldest(COLLECTION, 1000);
        assertThat(oldest).isEqualTo(nextKeys(settling));
        oldest.subList(1, 1000).forEach(key -> dirty.remove(COLLECTION, key));
        assertThat(dirty.takeSettled(COLLECTION)).isEmpty();
        dirty.remove(COLLECTION, oldest.getFirst());
        assertThat(dirty.takeSettled(COLLECTION)).hasSize(1);
      }
      assertThat(dirty.collections()).isEmpty();
    }
    assertThat(file).doesNotExist();
  }
}
