package dev.oxbow.console;

import io.javalin.http.Context;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.UnauthorizedResponse;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;

/**
 * Lets in only the console's own pages and whoever has the token. The token travels in a header and
 * never in a cookie, which a browser would also send to other ports of this host.
 */
record Guard(Site site, String token) {
  private static final Map<String, String> HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src"
              + " 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
          "X-Content-Type-Options",
          "nosniff",
          "Referrer-Policy",
          "no-referrer",
          "Cache-Control",
          "no-store",
          "Cross-Origin-Resource-Policy",
          "same-origin");

  /** For every request. */
  void admit(Context request) {
    HEADERS.forEach(request::header);
    String host = Objects.requireNonNullElse(request.header("Host"), "");
    if (!site.answersTo(host)) {
      throw new ForbiddenResponse(
          "The console does not answer to this host name. Start it with --console-host NAME.");
    }
    String origin = request.header("Origin");
    if (origin != null && !site.isOwn(origin, host)) {
      throw new ForbiddenResponse("The console takes no request from another site.");
    }
  }

  /** For whatever reads a job or changes anything. */
  void requireToken(Context request) {
    if (!Set.of("same-origin", "none")
        .contains(Objects.requireNonNullElse(request.header("Sec-Fetch-Site"), "none"))) {
      throw new ForbiddenResponse("The console takes no request from another site.");
    }
    String given =
        Optional.ofNullable(request.header("Authorization"))
            .map(header -> header.replaceFirst("(?i)^Bearer +", ""))
            .or(() -> Optional.ofNullable(request.queryParam("token")))
            .orElse("");
    if (!MessageDigest.isEqual(
        given.getBytes(StandardCharsets.UTF_8), token.getBytes(StandardCharsets.UTF_8))) {
      throw new UnauthorizedResponse(
          "This needs the console's token. Open the link that Oxbow printed at its start, or send"
              + " the token as a bearer token.");
    }
  }

  @Override
  public String toString() {
    return "the console's guard";
  }
}
