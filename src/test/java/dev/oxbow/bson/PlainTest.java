package dev.oxbow.bson;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class PlainTest {
  private final Plain plain = new Plain();

  @Test
  void usualDocumentsArePlain() {
    assertThat(
            plain.is(
                Doc.json(
                    "{_id: 1, a: {a: 1, b: [{a: null}, {a: 'x'}, [1.5]]}, b: {$date: 1}, A:"
                        + " UUID('00000000-0000-0000-0000-000000000001')}")))
        .isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'a.b': 1}",
        "{a: [{$b: 1}]}",
        "{'': 1}",
        "{a: /x/}",
        "{a: {b: Timestamp(0, 0)}}",
        "{a: {$minKey: 1}}",
        "{a: BinData(6, 'AA==')}",
        "{a: {$binary: {base64: 'AA==', subType: '80'}}}"
      })
  void oddNamesAndRareTypesAreNot(String json) {
    assertThat(plain.is(Doc.json(json))).isFalse();
  }

  @Test
  void nameTwiceIsNot() {
    Doc twice = Doc.builder().put("a", 1).put("b", Doc.json("{c: 1}")).put("a", 2).build();
    assertThat(plain.is(twice)).isFalse();
    assertThat(plain.is(Doc.builder().putDocs("list", List.of(twice)).build())).isFalse();
  }

  @Test
  void misnumberedArrayIsNot() {
    assertThat(
            plain.is(
                Doc.builder()
                    .beginLike(Doc.json("{a: []}").first())
                    .put("0", 1)
                    .put("2", 1)
                    .build()))
        .isFalse();
  }

  @Test
  void veryDeepOrWideDocumentsAreNot() {
    assertThat(plain.is(Doc.json("{a: ".repeat(50) + 1 + "}".repeat(50)))).isFalse();
    DocBuilder wide = Doc.builder();
    IntStream.range(0, 300).forEach(i -> wide.put("f" + i, i));
    assertThat(plain.is(wide.build())).isFalse();
  }
}
