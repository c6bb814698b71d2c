package dev.oxbow.apply;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.bson.Doc;
import dev.oxbow.mongo.Server;
import java.util.ArrayList;
import org.junit.jupiter.api.Test;

class IndexFormTest {
  @Test
  void legacySpecIsConvertedAndEachConversionReported() {
    var conversions = new ArrayList<String>();
    Doc converted =
        IndexForm.convert(
            Doc.json(
                "{v: 0, key: {z: 0, a: '', m: -1, g: '2d'}, name: 'old', safe: true, unique:"
                    + " true}"),
            new Server(Server.Kind.REPLICA_SET, 25, false),
            conversions::add);
    assertThat(converted)
        .isEqualTo(Doc.json("{key: {z: 1, a: 1, m: -1, g: '2d'}, name: 'old', unique: true}"));
    assertThat(conversions).hasSize(4);
  }
}
