package dev.oxbow.bson;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;

import org.bson.BsonDocument;
import org.bson.BsonNull;
import org.bson.BsonRegularExpression;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FieldTest {
  @ParameterizedTest
  @ValueSource(strings = {"a", "\u0001", "\u0080", "é", "語"})
  void aNameOfAnyLengthIsFoundUpToTheLastByte(String letter) {
    for (int length = 0; length < 20; length++) {
      String name = letter.repeat(length);
      var written =
          new BsonDocument(name + "x", new BsonRegularExpression(name, "i"))
              .append(name, BsonNull.VALUE);

      assertThat(Doc.of(written).detach().names()).containsExactly(name + "x", name);
      assertThat(Doc.builder().putNull(name).build())
          .isEqualTo(Doc.of(new BsonDocument(name, BsonNull.VALUE)));
    }
  }

  @Test
  void anUnknownTypeIsNotPassedOver() {
    byte[] bytes = Doc.json("{a: null, b: 1}").toByteArray();
    bytes[Integer.BYTES] = 0x42;

    assertThatIllegalArgumentException().isThrownBy(() -> Doc.wrap(bytes).find("b"));
    assertThat(Wellformed.documentsIn(bytes)).isEmpty();
  }
}
