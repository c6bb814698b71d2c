package dev.oxbow.console;

import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Tls;
import dev.oxbow.tunnel.Address;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.SSLContext;
import nl.altindag.ssl.SSLFactory;
import org.jspecify.annotations.Nullable;

/** Where a console listens, and by which names it may be reached. */
public final class Site {
  private static final Pattern ADDRESS =
      Pattern.compile("(\\[[0-9a-fA-F:.]+]|[\\w.-]+)(?::(\\d{1,5}))?");

  final String host;
  final int port;
  final @Nullable SSLContext tls;
  private final boolean loopback;
  private final List<String> names;
  private final boolean behindProxy;

  private Site(
      String host, int port, @Nullable SSLContext tls, boolean behindProxy, List<String> names) {
    this.host = host;
    this.port = port;
    this.tls = tls;
    this.behindProxy = behindProxy;
    this.names = names.stream().map(name -> name.strip().toLowerCase(Locale.ROOT)).toList();
    loopback = Address.isLoopback(host);
    if (!loopback && tls == null && !behindProxy) {
      throw new Refusal(
          "Off loopback, the console needs TLS. Add --console-cert FILE, or --console-behind-proxy"
              + " if a proxy ends it.");
    }
  }

  /**
   * Reads the options.
   *
   * @param certificate a PEM file with a key
   */
  public static Site of(
      String address, @Nullable String certificate, boolean behindProxy, List<String> names) {
    Matcher parts = ADDRESS.matcher(address.strip());
    if (!parts.matches()
        || parts.group(2) == null
        || Integer.parseInt(parts.group(2)) > Character.MAX_VALUE) {
      throw new Refusal("--console takes HOST:PORT, such as 127.0.0.1:5226, or off.");
    }
    SSLContext tls =
        certificate == null
            ? null
            : SSLFactory.builder()
                .withIdentityMaterial(Tls.identityIn(certificate, "", "--console-cert"))
                .build()
                .getSslContext();
    return new Site(
        parts.group(1).toLowerCase(Locale.ROOT),
        Integer.parseInt(parts.group(2)),
        tls,
        behindProxy,
        names);
  }

  /** A foreign name may be one that an attacker's DNS points here. A bare address cannot be. */
  boolean answersTo(String hostHeader) {
    Matcher parts = ADDRESS.matcher(hostHeader.toLowerCase(Locale.ROOT));
    String name = parts.matches() ? parts.group(1) : "";
    return name.equals(host)
        || names.contains(name)
        || Set.of("localhost", "127.0.0.1", "[::1]").contains(name)
        || (!loopback && name.matches("[\\d.]+|\\[.*"));
  }

  /** Whether a page of this origin is the console's own. A proxy may have rewritten the host. */
  boolean isOwn(String origin, String hostHeader) {
    String place = origin.toLowerCase(Locale.ROOT).replaceFirst("^https?://", "");
    return place.equalsIgnoreCase(hostHeader)
        || (behindProxy
            && origin.startsWith("https://")
            && names.contains(place.replaceFirst(":\\d+$", "")));
  }

  String link(int boundPort) {
    if (behindProxy && !names.isEmpty()) {
      return "https://" + names.getFirst() + "/";
    }
    return (tls == null ? "http://" : "https://")
        + (!names.isEmpty()
            ? names.getFirst()
            : host.matches("0\\.0\\.0\\.0|\\[::]") ? "localhost" : host)
        + ":"
        + boundPort
        + "/";
  }
}
