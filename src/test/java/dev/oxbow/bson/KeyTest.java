package dev.oxbow.bson;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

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
  void keysThatAreOneToTheServerAreTwoHereButShareARank(String one, String other) {
    assertThat(key(one)).isNotEqualTo(key(other));
    assertThat(key(one).rank()).isEqualTo(key(other).rank());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "-1e9 | -2 | -0.5 | 0 | 1 | 255 | 256 | {$numberLong: '5000000000'}",
        "'' | 'a' | 'aaaa' | 'b' | 'é'",
        "{$date: -1} | {$date: 255} | {$date: 256}",
        "{$oid: '7f0000000000000000000002'} | {$oid: '800000000000000000000001'}",
        "{a: 1, b: 'z'} | {a: 2, b: 'a'} | {a: 2, b: 'b'}"
      })
  void ranksRiseWithTheKeys(String rising) {
    assertThat(Stream.of(rising.split("\\|")).map(id -> key(id).rank()))
        .isSorted()
        .doesNotHaveDuplicates();
  }

  @Test
  void longKeyHasAShortRank() {
    assertThat(key("{a: '%s', b: '%<s'}".formatted("x".repeat(100_000))).rank()).hasSize(512);
  }

  /** A plan that one release stored is finished by the next. */
  @Test
  void ranksAreAsFormatOneHasThem() {
    assertThat(
            Stream.of("1", "'a'", "{$oid: '000000000000000000000001'}", "{a: -1, b: 'c'}")
                .map(id -> key(id).rank()))
        .containsExactly(
            "bff0000000000000", "6100", "000000000000000000000001", "400fffffffffffff6300");
  }
}
