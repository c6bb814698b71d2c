package dev.oxbow.copy;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Key;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RepeatsTest {
  private static Key key(int number) {
    return Doc.builder().put("_id", number).build().id();
  }

  @Test
  void idsInAnyOrderAreAllKnownAgainAndFewAreDoubtedForNothing() {
    List<Key> ids = IntStream.range(0, 200_000).mapToObj(RepeatsTest::key).toList();
    var repeats = new Repeats.Anywhere(ids.size());
    assertThat(ids.stream().filter(repeats).count()).isLessThan(5);
    assertThat(ids.reversed().stream().filter(repeats).count()).isEqualTo(ids.size());
  }

  @Test
  void theIdThatARangeResumesAtCountsAsMet() {
    var ids = IntStream.of(1, 2, 3, 3, 4).mapToObj(RepeatsTest::key);
    assertThat(ids.filter(new Repeats.Adjacent(key(1)))).containsExactly(key(1), key(3));
  }
}
