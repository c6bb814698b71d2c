package dev.oxbow.events;

import dev.oxbow.failure.Refusal;
import dev.oxbow.tunnel.Address;
import dev.oxbow.tunnel.KafkaTopic;
import dev.oxbow.tunnel.KafkaWriter;
import java.io.File;
import java.io.IOException;
import java.net.URI;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.ServiceConfigurationError;
import java.util.ServiceLoader;
import java.util.stream.Stream;

/** Finds the target that an address means. */
public final class Targets {
  private static final String PLUGINS = "OXBOW_PLUGINS";

  /** Opens one, for one run. */
  public interface Opener {
    Target open() throws IOException, InterruptedException;
  }

  private Targets() {}

  /** It refuses a bad address, and contacts nothing. */
  public static Opener of(Address address, Format format) {
    return switch (address.scheme()) {
      case "file" -> () -> new FileTarget(address.directory(), format);
      case "kafka" -> {
        var topic = new KafkaTopic(address);
        yield () -> kafka(topic, format);
      }
      case "https", "http" -> {
        var webhook = new Webhook(address, System.getenv(), true);
        yield () -> webhook;
      }
      default -> {
        TargetProvider provider =
            plugIns()
                .filter(one -> one.scheme().equals(address.scheme()))
                .findFirst()
                .orElseThrow(() ->
                    new Refusal(
                        "No target for events starts with "
                            + address.scheme()
                            + "://. Give --target a MongoDB connection string, file:DIR, oxbow://,"
                            + " kafka:// or https://, or put a plug-in on the path in "
                            + PLUGINS
                            + "."));
        URI uri = address.uri();
        yield () -> provider.open(uri);
      }
    };
  }

  private static Target kafka(KafkaTopic topic, Format format) throws InterruptedException {
    topic.create(Optional.empty());
    var writer = new KafkaWriter(topic);
    return new Target() {
      @Override
      public void deliver(List<Event> events) {
        events.forEach(event -> writer.write(null, event.key(), event.id(), format.bytesOf(event)));
        writer.flush();
      }

      @Override
      public void close() {
        writer.close();
      }
    };
  }

  private static Stream<TargetProvider> plugIns() {
    var path = new ArrayList<URL>();
    try {
      for (String entry :
          Objects.requireNonNullElse(System.getenv(PLUGINS), "").split(File.pathSeparator, -1)) {
        if (!entry.isEmpty()) {
          path.add(Path.of(entry).toUri().toURL());
        }
      }
      return ServiceLoader.load(TargetProvider.class, new URLClassLoader(path.toArray(URL[]::new)))
          .stream()
          .map(ServiceLoader.Provider::get)
          .toList()
          .stream();
    } catch (IOException | ServiceConfigurationError failed) {
      throw new Refusal(
          "A plug-in in "
              + PLUGINS
              + " cannot be loaded: "
              + failed.getMessage()
              + ". Build it against this Oxbow.");
    }
  }
}
