package dev.oxbow.select;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.bson.Key;
import dev.oxbow.flow.Namespace;
import java.math.BigDecimal;
import java.time.Instant;
import java.util.Date;
import java.util.List;
import java.util.Random;
import org.bson.Document;
import org.bson.types.Decimal128;
import org.bson.types.ObjectId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ReshaperTest {
  private static final Selection MASKED = selection("masks: ['_id']", "sixteen letters or more");

  private static Selection selection(String settings, String key) {
    return Selection.of(List.of("{namespace: 'a.b', " + settings + "}"), List.of(), List.of())
        .keyedBy(key);
  }

  private static Reshaper reshaper(Selection selection) {
    return selection.reshaperOf(Namespace.parse("a.b"));
  }

  private static Key key(String json) {
    return Doc.json("{_id: " + json + "}").id();
  }

  private static Field masked(String json) {
    return reshaper(MASKED).toTarget(key(json)).toDoc().first();
  }

  /** A mask that can be undone gives different values different masks. */
  @Test
  void everyMaskKeepsItsTypeAndSizeAndCanBeUndone() {
    var random = new Random(1);
    Reshaper reshaper = reshaper(MASKED);
    int changed = 0;
    for (int round = 0; round < 300; round++) {
      long number = random.nextLong() >> random.nextInt(64);
      String text =
          Character.toString(random.nextInt(32, 0xD7FF)) + Long.toString(number, 36) + "é😀@Zz";
      for (Object value :
          List.of(
              number,
              (int) number,
              (double) number,
              random.nextGaussian(),
              text,
              Date.from(Instant.ofEpochMilli(number >> 20)),
              new Decimal128(
                  BigDecimal.valueOf(number, round % 5).multiply(BigDecimal.valueOf(round + 1L))),
              new ObjectId(round, round),
              text.getBytes(UTF_8),
              new Document("a", List.of(text, number)))) {
        Key original = Doc.of(new Document("_id", value).toBsonDocument()).id();
        Key masked = reshaper.toTarget(original);
        assertThat(masked.toDoc().first().type()).isEqualTo(original.toDoc().first().type());
        assertThat(masked.size()).isEqualTo(original.size());
        assertThat(reshaper.toSource(masked)).isEqualTo(original);
        changed += masked.equals(original) ? 0 : 1;
      }
    }
    assertThat(changed).isGreaterThan(2900);
  }

  @Test
  void valuesThatWereEqualStaySoAndTheKeyDecides() {
    assertThat(masked("123456").asLong())
        .isEqualTo(masked("123456.0").asLong())
        .isEqualTo(masked("{$numberLong: '123456'}").asLong());
    assertThat(masked("'Ann.Lee@x.org'").asString())
        .matches("[A-Z][a-z]{2}\\.[A-Z][a-z]{2}@[a-z]\\.[a-z]{3}")
        .isEqualToIgnoringCase(masked("'ann.lee@X.ORG'").asString());
    assertThat(
            reshaper(selection("masks: ['_id']", "sixteen letters or less"))
                .toTarget(key("'Ann.Lee'")))
        .isNotEqualTo(masked("'Ann.Lee'").asKey());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          keep: ['a.b']         | {_id: 1, a: [{b: 1, c: 2}, 7, {c: 3}], z: 1} | {_id: 1, a: [{b: 1}, {}]}
          drop: ['a.b', 'z']    | {_id: 1, a: [[{b: 1, c: 2}], 7], z: 1}       | {_id: 1, a: [[{c: 2}], 7]}
          drop: ['a.0']         | {_id: 1, a: [1, 2]}                          | {_id: 1, a: [2]}
          keep: ['a'], drop: ['a.b'] | {_id: 1, z: 1, a: {b: 1, c: 2}}         | {_id: 1, a: {c: 2}}
          masks: ['a.b']        | {_id: 1, a: [{b: [true, null], c: true}]}    | {_id: 1, a: [{b: [false, null], c: true}]}
          """)
  void pathsLookThroughArrays(String settings, String before, String after) {
    assertThat(reshaper(selection(settings, "sixteen letters or more")).apply(Doc.json(before)))
        .isEqualTo(Doc.json(after));
  }
}
