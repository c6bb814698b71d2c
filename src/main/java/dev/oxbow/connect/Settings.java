package dev.oxbow.connect;

import dev.oxbow.accounts.Accounts;
import dev.oxbow.capture.DdlPolicy;
import dev.oxbow.capture.Throttle;
import dev.oxbow.connections.PrivateFiles;
import dev.oxbow.divide.Post;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Position;
import dev.oxbow.job.Conduct;
import dev.oxbow.job.Home;
import dev.oxbow.job.Leader;
import dev.oxbow.job.Mode;
import dev.oxbow.job.SyncRequest;
import dev.oxbow.job.TrailOptions;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Selection;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.time.Clock;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.config.AbstractConfig;
import org.apache.kafka.common.config.ConfigDef;
import org.apache.kafka.common.config.ConfigDef.CaseInsensitiveValidString;
import org.apache.kafka.common.config.ConfigDef.Importance;
import org.apache.kafka.common.config.types.Password;
import org.jspecify.annotations.Nullable;

/** The settings of both connectors, and the job that they stand for. */
final class Settings extends AbstractConfig {
  static final String JOB = "job.name";
  static final String SOURCE = "source.uri";
  static final String TARGET = "target.uri";
  static final String MASK_KEY = "mask.key";
  static final String LANES = "lanes";
  static final String TOPIC = "topic";
  static final String TASK = "task.lane";

  static final ConfigDef DEFINITION =
      new ConfigDef()
          .define(
              JOB,
              ConfigDef.Type.STRING,
              ConfigDef.NO_DEFAULT_VALUE,
              Importance.HIGH,
              "The job's name.")
          .define(
              SOURCE,
              ConfigDef.Type.PASSWORD,
              ConfigDef.NO_DEFAULT_VALUE,
              Importance.HIGH,
              "The deployment to read.")
          .define(
              TARGET,
              ConfigDef.Type.PASSWORD,
              ConfigDef.NO_DEFAULT_VALUE,
              Importance.HIGH,
              "The deployment to write.")
          .define(
              LANES,
              ConfigDef.Type.INT,
              ConfigDef.NO_DEFAULT_VALUE,
              ConfigDef.Range.between(1, Connectors.MOST_LANES),
              Importance.HIGH,
              "How many readers and lanes share the work.")
          .define(
              TOPIC,
              ConfigDef.Type.STRING,
              ConfigDef.NO_DEFAULT_VALUE,
              Importance.HIGH,
              "The topic for the changes, with a partition for each lane.")
          .define(
              "include",
              ConfigDef.Type.STRING,
              "",
              Importance.MEDIUM,
              "As --include, one on each line.")
          .define(
              "exclude",
              ConfigDef.Type.STRING,
              "",
              Importance.MEDIUM,
              "As --exclude, one on each line.")
          .define(
              "rename",
              ConfigDef.Type.STRING,
              "",
              Importance.MEDIUM,
              "As --rename, one on each line.")
          .define(
              "allow.unmatched",
              ConfigDef.Type.BOOLEAN,
              false,
              Importance.LOW,
              "As --allow-unmatched.")
          .define(MASK_KEY, ConfigDef.Type.PASSWORD, null, Importance.MEDIUM, "As --mask-key.")
          .define(
              "accounts",
              ConfigDef.Type.STRING,
              "",
              CaseInsensitiveValidString.in("", "all", "selected", "none"),
              Importance.LOW,
              "As --accounts.")
          .define(
              "ddl",
              ConfigDef.Type.STRING,
              "apply",
              CaseInsensitiveValidString.in("apply", "stop", "skip"),
              Importance.LOW,
              "As --ddl.")
          .define(
              "drops",
              ConfigDef.Type.STRING,
              "",
              CaseInsensitiveValidString.in("", "apply", "stop", "skip"),
              Importance.LOW,
              "As --drops.")
          .define(
              "parallel",
              ConfigDef.Type.INT,
              SyncRequest.DEFAULT_PARALLELISM,
              Importance.LOW,
              "As --parallel, for each task.")
          .define(
              "rate",
              ConfigDef.Type.STRING,
              null,
              Importance.LOW,
              "As --rate, for all tasks together.")
          .define(
              "max.load",
              ConfigDef.Type.INT,
              Conduct.USUAL_MAX_LOAD,
              Importance.LOW,
              "As --max-load.")
          .define(
              "from",
              ConfigDef.Type.STRING,
              null,
              Importance.LOW,
              "As --from, with --mode changes.")
          .define("adopt", ConfigDef.Type.BOOLEAN, false, Importance.LOW, "As --adopt.")
          .defineInternal("once.for", ConfigDef.Type.LONG, 0L, Importance.LOW)
          .defineInternal("once.refresh", ConfigDef.Type.BOOLEAN, false, Importance.LOW)
          .defineInternal("once.losses", ConfigDef.Type.BOOLEAN, false, Importance.LOW)
          .defineInternal(TASK, ConfigDef.Type.INT, null, Importance.LOW);

  Settings(Map<String, String> values) {
    super(DEFINITION, values, false);
  }

  /** All that is no secret and no matter of Kafka's. */
  static Map<String, String> of(SyncRequest request, String job, Leader.Mandate mandate) {
    Selection selection = request.selection();
    Conduct conduct = request.conduct();
    var values = new LinkedHashMap<String, String>();
    values.put(JOB, job);
    values.put(LANES, Integer.toString(request.lanes()));
    values.put("include", lines(selection.includeTexts()));
    values.put("exclude", lines(selection.excludeTexts()));
    values.put("rename", lines(selection.renameTexts()));
    values.put("allow.unmatched", Boolean.toString(selection.isLenient()));
    values.put("accounts", conduct.accounts() == null ? "" : lower(conduct.accounts()));
    values.put("ddl", lower(conduct.ddl().others()));
    values.put("drops", lower(conduct.ddl().drops()));
    values.put("parallel", Integer.toString(request.parallelism()));
    values.put("rate", Objects.requireNonNullElse(conduct.rate(), ""));
    values.put("max.load", Integer.toString(conduct.maxLoad()));
    // "2h ago" would mean another time at each start.
    values.put("from", request.from() == null ? "" : Position.text(request.from().first()));
    values.put("adopt", Boolean.toString(request.adopt()));
    if (mandate.refresh() || mandate.losses()) {
      values.put("once.for", Long.toString(mandate.surveyedAt()));
      values.put("once.refresh", Boolean.toString(mandate.refresh()));
      values.put("once.losses", Boolean.toString(mandate.losses()));
    }
    values.values().removeIf(String::isEmpty);
    return values;
  }

  private static String lines(List<String> rules) {
    if (rules.stream().anyMatch(rule -> rule.contains("${") || rule.lines().count() > 1)) {
      throw new Refusal(
          "A rule of the selection holds ${ or a line break, which Kafka Connect would not pass on"
              + " as text. Write it another way, or use `oxbow sync`.");
    }
    return String.join("\n", rules);
  }

  private static String lower(Enum<?> choice) {
    return choice.name().toLowerCase(Locale.ROOT);
  }

  SyncRequest request() {
    Selection selection =
        Selection.of(rules("include"), rules("exclude"), rules("rename"))
            .lenientIf(getBoolean("allow.unmatched"))
            .keyedBy(maskKey());
    DdlPolicy.Action ddl = choice("ddl", DdlPolicy.Action.class).orElseThrow();
    var conduct =
        new Conduct(
            new DdlPolicy(ddl, choice("drops", DdlPolicy.Action.class).orElse(ddl)),
            choice("accounts", Accounts.Choice.class).orElse(null),
            Duration.ZERO,
            getString("rate"),
            getInt("max.load"),
            false,
            false,
            TrailOptions.USUAL);
    String from = getString("from");
    return new SyncRequest(
        endpoint(Side.SOURCE),
        endpoint(Side.TARGET),
        selection,
        getString(JOB),
        from == null ? Mode.ALL : Mode.CHANGES,
        from == null ? null : SourceTime.parse("from", from, Clock.systemUTC()),
        new Until.Stopped(),
        false,
        getInt("parallel"),
        conduct,
        false,
        getBoolean("adopt"),
        null,
        getInt(LANES));
  }

  Leader.Mandate mandate() {
    return new Leader.Mandate(
        getLong("once.for"), getBoolean("once.refresh"), getBoolean("once.losses"));
  }

  static Home home() {
    return new Home(Home.fromEnvironment().directory().resolve("connect"));
  }

  Post post(int lane, Consumer<String> log) {
    SyncRequest request = request();
    Throttle.Limits all = request.conduct().limits();
    try {
      return new Post(
          request.source(),
          request.target(),
          getString(JOB),
          maskKey(),
          lane,
          request.lanes(),
          request.parallelism(),
          new Throttle.Limits(
              Math.ceilDiv(all.perSecond(), request.lanes()), all.inBytes(), all.maxLoad()),
          PrivateFiles.createDirectories(home().directory().resolve("scratch")),
          log);
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }

  Endpoint endpoint(Side side) {
    return Endpoint.parse(side, getPassword(side == Side.SOURCE ? SOURCE : TARGET).value());
  }

  private @Nullable String maskKey() {
    return Optional.ofNullable(getPassword(MASK_KEY)).map(Password::value).orElse(null);
  }

  private List<String> rules(String key) {
    return getString(key).lines().map(String::strip).filter(rule -> !rule.isEmpty()).toList();
  }

  private <T extends Enum<T>> Optional<T> choice(String key, Class<T> type) {
    return Optional.of(getString(key))
        .filter(text -> !text.isEmpty())
        .map(text -> Enum.valueOf(type, text.toUpperCase(Locale.ROOT)));
  }
}
