package dev.oxbow.verify;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.bson.Doc;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FieldsTest {
  private static String paths(String source, String target, boolean byValue) {
    return Fields.between(Doc.json(source), Doc.json(target), byValue).stream()
        .map(Fields.Mismatch::path)
        .collect(Collectors.joining(" "));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {a: 1}                                 | {a: 1}                        | ""    | ""
          {a: 1}                                 | {a: 1.0}                      | a     | ""
          {a: 0.0}                               | {a: -0.0}                     | a     | ""
          {a: {$numberDecimal: '1.50'}}          | {a: 1.5}                      | a     | ""
          {a: {$numberLong: '9007199254740993'}} | {a: 9007199254740992.0}       | a     | a
          {a: NaN}                               | {a: {$numberDecimal: 'NaN'}}  | a     | ""
          {a: {x: 1, y: 2}}                      | {a: {y: 2, x: 1}}             | a.x   | ""
          {a: [1, 2]}                            | {a: [2, 1]}                   | a.0 a.1 | a.0 a.1
          {a: []}                                | {a: {}}                       | a     | a
          {a: null}                              | {b: null}                     | a b   | a b
          """)
  void namesEachFieldThatDiffers(String source, String target, String byBytes, String byValue) {
    assertThat(paths(source, target, false)).isEqualTo(byBytes);
    assertThat(paths(source, target, true)).isEqualTo(byValue);
  }

  @Test
  void fieldThatComesTwiceIsComparedEachTime() {
    Doc source = Doc.builder().put("a", 1).put("a", 2).build();
    assertThat(Fields.between(source, Doc.builder().put("a", 1).put("a", 3).build(), false))
        .hasSize(1);
    assertThat(Fields.between(source, Doc.builder().put("a", 1).build(), false)).hasSize(1);
  }

  @Test
  void settingsAreComparedByWhatTheyMean() {
    assertThat(
            Settings.between(
                Doc.json("{key: {a: 1}, unique: 1, sparse: false, v: 1}"),
                Doc.json("{v: 2, unique: true, key: {a: 1.0}, collation: {locale: 'simple'}}")))
        .isEmpty();
    assertThat(
            Settings.between(
                Doc.json("{key: {a: 1, b: 1}, expireAfterSeconds: 5}"),
                Doc.json("{key: {b: 1, a: 1}, hidden: true}")))
        .containsOnlyKeys("key", "expireAfterSeconds", "hidden");
  }
}
