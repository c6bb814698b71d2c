package dev.oxbow.fold;

import static org.assertj.core.api.Assertions.assertThat;

import dev.oxbow.bson.Doc;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What fits is tested against a real server, which never logs these. */
class DiffTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "{a: 1} | {u: {b: 1}}",
        "{a: 1} | {d: {b: false}}",
        "{a: 1} | {sa: {i: {b: 1}}}",
        "{a: 1} | {sb: {i: {b: 1}}}",
        "{a: [1]} | {sa: {i: {b: 1}}}",
        "{a: {b: 1}} | {sa: {a: true, u0: 1}}",
        "{a: [null]} | {sa: {a: true, s0: {i: {x: 1}}}}",
        "{a: []} | {sa: {a: true, s0: {i: {x: 1}}}}",
        "{a: 1} | {future: {a: 2}}",
        "{a: [1]} | {sa: {a: true, future: 1}}"
      })
  void diffMadeFromAnotherVersionHasNoResult(String document, String diff) {
    assertThat(Diff.apply(Doc.json(document), List.of(Doc.json(diff)))).isEmpty();
  }

  /** As 8.0 logs a time series' column that has become shorter. */
  @Test
  void binaryPatchReplacesTheEnd() {
    Doc before = Doc.json("{v: {$binary: {base64: 'AQIDBAU=', subType: '0'}}}");
    Doc diff = Doc.json("{b: {v: {o: 2, d: {$binary: {base64: 'CQ==', subType: '0'}}}}}");
    assertThat(Diff.apply(before, List.of(diff)))
        .contains(Doc.json("{v: {$binary: {base64: 'AQIJ', subType: '0'}}}"));
  }
}
