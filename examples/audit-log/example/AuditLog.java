package example;

import dev.oxbow.events.Event;
import dev.oxbow.events.Target;
import dev.oxbow.events.TargetProvider;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/**
 * The target {@code audit:///DIR}: a file for each event, named by its id, so a repeat does no
 * harm.
 */
public final class AuditLog implements TargetProvider {
  @Override
  public String scheme() {
    return "audit";
  }

  @Override
  public Target open(URI address) throws IOException {
    Path directory = Files.createDirectories(Path.of(address.getPath()));
    return events -> {
      for (Event event : events) {
        Files.writeString(
            directory.resolve(event.id() + ".json"),
            event.toJson(),
            StandardOpenOption.CREATE,
            StandardOpenOption.TRUNCATE_EXISTING,
            StandardOpenOption.DSYNC);
      }
    };
  }
}
