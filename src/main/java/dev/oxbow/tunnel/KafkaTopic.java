package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.failure.Setback;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.concurrent.ExecutionException;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.config.ConfigException;
import org.apache.kafka.common.errors.ApiException;
import org.apache.kafka.common.errors.AuthorizationException;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;

/**
 * A {@code kafka://BROKERS/TOPIC} address. Its options, and those in the file that {@code config}
 * names, go to Kafka's clients as they are.
 */
public final class KafkaTopic {
  static final Duration ANSWER_WITHIN = Duration.ofSeconds(15);

  final Address address;
  final String name;
  private final Map<String, Object> settings = new HashMap<>();

  public KafkaTopic(Address address) {
    this.address = address;
    Matcher parts = Pattern.compile("([^/]+)/([\\w.-]{1,249})").matcher(address.place());
    if (!parts.matches()) {
      throw new Refusal(address + " names no topic. Write kafka://HOST:PORT,HOST:PORT/TOPIC.");
    }
    name = parts.group(2);
    settings.putAll(
        Map.of(
            "client.id",
            "oxbow",
            "default.api.timeout.ms",
            (int) ANSWER_WITHIN.toMillis(),
            "request.timeout.ms",
            (int) ANSWER_WITHIN.toMillis(),
            "max.block.ms",
            ANSWER_WITHIN.toMillis()));
    String file = address.options().get("config");
    if (file != null) {
      read(file).forEach((key, value) -> settings.put(key.toString(), value));
    }
    settings.putAll(address.options());
    settings.put("bootstrap.servers", parts.group(1));
  }

  private static Properties read(String file) {
    var properties = new Properties();
    try (var in = new YamlUnicodeReader(Files.newInputStream(Path.of(file)))) {
      properties.load(in);
    } catch (IOException | IllegalArgumentException _) {
      throw new Refusal(
          "The Kafka settings in "
              + file
              + " cannot be read. Name a properties file, as Kafka's own tools take.");
    }
    return properties;
  }

  /** With some that Oxbow's promises rest on. */
  Map<String, Object> settings(Map<String, Object> fixed) {
    var all = new HashMap<>(settings);
    all.putAll(fixed);
    return all;
  }

  /**
   * Creates it, unless it exists or this user may not.
   *
   * @param partitions absent for the broker's default
   */
  public void create(Optional<Integer> partitions) throws InterruptedException {
    try (Admin admin = Admin.create(settings)) {
      admin.createTopics(List.of(new NewTopic(name, partitions, Optional.empty()))).all().get();
    } catch (ExecutionException | KafkaException failed) {
      if (!(failed.getCause() instanceof TopicExistsException
          || failed.getCause() instanceof AuthorizationException)) {
        throw explain(failed);
      }
    }
  }

  RuntimeException explain(Exception failure) {
    Throwable cause = failure;
    while (cause.getCause() != null && !(cause instanceof ApiException)) {
      cause = cause.getCause();
    }
    // What Kafka says of a login's settings can quote them.
    String why =
        cause instanceof ApiException || cause instanceof ConfigException
            ? String.valueOf(cause.getMessage())
            : "its settings are not valid (" + cause.getClass().getSimpleName() + ")";
    return cause instanceof RetriableException || cause instanceof InterruptedException
        ? new Setback("Kafka at " + address + " is unreachable (" + why + ")")
        : new Refusal(
            "Kafka at "
                + address
                + " cannot be used: "
                + why
                + ". Check its address, its settings and the user's rights.");
  }
}
