package dev.oxbow.cli;

import dev.oxbow.console.Site;
import dev.oxbow.job.Reporter;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine.Option;

/** Where a process serves its console, and how it writes its log. */
final class ConsoleOptions {
  private enum LogFormat {
    TEXT,
    JSON
  }

  @Option(
      names = "--console",
      paramLabel = "HOST:PORT|off",
      description = "Where the web console listens. Default: ${DEFAULT-VALUE}.")
  private String address = "127.0.0.1:5226";

  @Option(
      names = "--console-cert",
      paramLabel = "FILE",
      description =
          "A PEM file with its TLS certificate and key. Off loopback it needs this, or the next.")
  private @Nullable String certificate;

  @Option(names = "--console-behind-proxy", description = "A proxy in front of it ends TLS.")
  private boolean behindProxy;

  @Option(
      names = "--console-host",
      paramLabel = "NAME",
      description = "A host name by which it is reached, beside its address. Repeatable.")
  private List<String> hosts = new ArrayList<>();

  @Option(
      names = "--log-format",
      paramLabel = "text|json",
      description = "json prints an object on each line. Default: text.")
  private LogFormat logFormat = LogFormat.TEXT;

  Optional<Site> site() {
    return address.strip().equalsIgnoreCase("off")
        ? Optional.empty()
        : Optional.of(Site.of(address, certificate, behindProxy, hosts));
  }

  Reporter reporter() {
    return logFormat == LogFormat.JSON ? LogReporter.inJson() : TerminalReporter.orLog();
  }
}
