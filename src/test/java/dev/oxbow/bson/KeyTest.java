package dev.oxbow.bson;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class KeyTest {
  private static Key key(String json) {
    return Doc.json("{_id: " + json + "}").id();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "6 | 6.0",
        "6 | {$numberLong: '6'}",
        "6 | {$numberDecimal: '6.00'}",
        "0 | -0.0",
        "0 | {$numberDecimal: '-0'}",
        "{$numberDouble: 'NaN'} | {$numberDecimal: 'NaN'}",
        "'a' | {$symbol: 'a'}",
        "{a: [1]} | {a: [1.0]}",
        "{$numberLong: '9007199254740993'} | {$numberDecimal: '9007199254740993'}"
      })
  void keysThatAreOneToTheServerAreTwoHereButShareALane(String one, String other) {
    assertThat(key(one)).isNotEqualTo(key(other));
    assertThat(key(one).lane(1_000_003)).isEqualTo(key(other).lane(1_000_003));
  }

  @Test
  void consecutiveIdsSpreadEvenly() {
    assertThat(
            IntStream.range(0, 8000)
                .mapToObj(id -> key("" + id).lane(8))
                .collect(groupingBy(lane -> lane, counting())))
        .hasSize(8)
        .allSatisfy((_, keys) -> assertThat(keys).isBetween(850L, 1150L));
  }

  /** A plan that one release stored is finished by the next. */
  @Test
  void lanesAreAsFormatOneHasThem() {
    assertThat(
            Stream.of("1", "'a'", "{$oid: '000000000000000000000001'}", "{a: 1, b: 'c'}")
                .map(id -> key(id).lane(64)))
        .containsExactly(51, 7, 43, 0);
  }
}
