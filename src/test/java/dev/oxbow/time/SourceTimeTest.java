package dev.oxbow.time;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.oxbow.failure.Refusal;
import java.time.Clock;
import java.time.Duration;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SourceTimeTest {
  private static final Clock CLOCK =
      Clock.fixed(Instant.parse("2027-01-25T16:30:00Z"), ZoneId.of("Asia/Tokyo"));

  private static SourceTime parse(String text) {
    return SourceTime.parse("--from", text, CLOCK);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "2027-01-25T14:30:00Z",
        "2027-01-25t14:30:00z",
        "2027-01-25T14:30:00.987+00:00",
        "2027-01-25 14:30",
        "  2027-01-25   14:30:00\r\n",
        "2027-01-25\u00a014:30 utc",
        "2027-01-25T15:30+01",
        "2027-01-25 09:30:00 -0500",
        "2027-01-25 20:00 UTC+5:30",
        "2027-01-25 15:30 europe/paris",
        "2027/1/25 14:30",
        "2027.01.25 14:30",
        "25.01.2027 14:30",
        "25/01/2027, 14:30",
        "1/25/2027 2:30 PM",
        "25 Jan 2027 14:30",
        "25-JAN-2027 14:30",
        "January 25th, 2027 at 2:30pm",
        "Mon, 25 Jan 2027 14:30:00 GMT",
        "Mon Jan 25 14:30:00 UTC 2027",
        "Mon Jan 25 02:30:00 PM UTC 2027",
        "ISODate(\"2027-01-25T14:30:00Z\")",
        "20270125T143000Z",
        "1800887400",
        "1800887400000",
        "2h ago",
        "1 hour 60 minutes AGO"
      })
  void spellingsOfOneMoment(String text) {
    assertThat(parse(text)).hasToString("2027-01-25T14:30:00Z");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {"2027-01-01", "20270101", "01/01/2027", "1 January 2027", "Jan 1, 2027 12:00 am"})
  void aDayStartsAtMidnightUtc(String text) {
    assertThat(parse(text)).hasToString("2027-01-01T00:00:00Z");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "1800887400:12",
        "1800887400.12",
        "1800887400, 12",
        "Timestamp(1800887400, 12)",
        "Timestamp({ t: 1800887400, i: 12 })",
        "{\"$timestamp\": {\"t\": 1800887400, \"i\": 12}}",
        "7734752486778470412"
      })
  void spellingsOfOneOplogTimestamp(String text) {
    assertThat(parse(text).first()).isEqualTo(1800887400L << 32 | 12).isEqualTo(parse(text).last());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "01/02/2027 | can mean 2027-02-01 or 2027-01-02",
        "2027-01-25 14:30 CST | can mean more than one",
        "2027-10-31 02:30 Europe/Paris | change of the clocks",
        "2027-02-30 | not a time",
        "2027-01-25 25:00 | not a time",
        "2027-01-25 14:30 PM | not a time",
        "14:30 | not a time",
        "25/01/27 | not a time",
        "soon | not a time",
        "1969-12-31 | outside the years",
        "9999999999:1 | outside the years"
      })
  void whatIsAmbiguousOrWrongIsRefused(String text, String cause) {
    assertThatThrownBy(() -> parse(text)).isInstanceOf(Refusal.class).hasMessageContaining(cause);
  }

  @Test
  void untilTellsItsThreeKindsApart() {
    assertThat(Until.parse("Caught-Up", CLOCK)).isEqualTo(new Until.CaughtUp());
    assertThat(Until.parse("1h 30m", CLOCK)).isEqualTo(new Until.Elapsed(Duration.ofMinutes(90)));
    assertThat(Until.parse("PT1.5S", CLOCK)).isEqualTo(Until.parse("1500ms", CLOCK));
    assertThat(Until.parse("5 May 2027", CLOCK)).isInstanceOf(Until.Time.class);
    assertThatThrownBy(() -> Until.parse("30", CLOCK)).hasMessageContaining("has no unit");
  }
}
