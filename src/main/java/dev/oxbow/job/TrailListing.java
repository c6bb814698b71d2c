package dev.oxbow.job;

import dev.oxbow.relay.Printer;
import dev.oxbow.select.NamespacePattern;
import dev.oxbow.time.SourceTime;
import dev.oxbow.tunnel.Address;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Clock;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** {@code oxbow trail print}. */
public final class TrailListing {
  private TrailListing() {}

  /** Each filter may be null. */
  public static void print(
      String directory,
      @Nullable String namespace,
      @Nullable String id,
      @Nullable String from,
      @Nullable String until,
      Consumer<String> lines)
      throws IOException {
    Clock clock = Clock.systemUTC();
    new Printer(
            new Printer.Filter(
                namespace == null ? null : NamespacePattern.parse(namespace),
                id,
                from == null ? 0 : SourceTime.parse("--from", from, clock).first(),
                until == null ? Long.MAX_VALUE : SourceTime.parse("--until", until, clock).last()),
            lines)
        .print(
            Address.parse(directory)
                .filter(Address::isFile)
                .map(Address::directory)
                .orElseGet(() -> Path.of(directory)));
  }
}
