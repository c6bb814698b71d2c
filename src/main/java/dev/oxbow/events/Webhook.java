package dev.oxbow.events;

import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Tls;
import dev.oxbow.tunnel.Address;
import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.time.Duration;
import java.time.Instant;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import nl.altindag.ssl.SSLFactory;

/**
 * Posts batches of events, signed as Standard Webhooks are. Anything but a 2xx answer is tried
 * again.
 */
final class Webhook implements Target {
  private static final String SECRET = "OXBOW_WEBHOOK_SECRET";
  private static final String AUTHORITY = "OXBOW_WEBHOOK_CA";
  private static final String ENCODED = "whsec_";
  private static final int SHORTEST_SECRET = 16;
  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(30);

  private final URI uri;
  private final Mac signer;
  private final HttpClient client;

  Webhook(Address address, Map<String, String> environment) {
    uri = address.uri();
    if (uri.getHost() == null
        || (address.scheme().equals("http") && !Address.isLoopback(uri.getHost()))) {
      throw new Refusal(
          "A webhook needs https:// and a host, unless it is on loopback. Correct "
              + address
              + ".");
    }
    String secret = environment.getOrDefault(SECRET, "");
    try {
      byte[] key =
          secret.startsWith(ENCODED)
              ? Base64.getDecoder().decode(secret.substring(ENCODED.length()))
              : secret.getBytes(StandardCharsets.UTF_8);
      if (key.length < SHORTEST_SECRET) {
        throw new InvalidKeyException();
      }
      signer = Mac.getInstance("HmacSHA256");
      signer.init(new SecretKeySpec(key, "HmacSHA256"));
    } catch (GeneralSecurityException | IllegalArgumentException _) {
      throw new Refusal(
          "A webhook's batches are signed. Set "
              + SECRET
              + " to a secret of "
              + SHORTEST_SECRET
              + " characters or more, which the receiver has too.");
    }
    HttpClient.Builder builder = HttpClient.newBuilder().connectTimeout(ANSWER_WITHIN);
    String authority = environment.get(AUTHORITY);
    client =
        (authority == null
                ? builder
                : builder.sslContext(
                    SSLFactory.builder()
                        .withTrustMaterial(Tls.trustIn(authority, AUTHORITY))
                        .build()
                        .getSslContext()))
            .build();
  }

  @Override
  public void deliver(List<Event> events) throws IOException, InterruptedException {
    String id = events.getFirst().id();
    String time = Long.toString(Instant.now().getEpochSecond());
    byte[] body =
        events.stream()
            .map(Event::toJson)
            .collect(Collectors.joining(", ", "{\"events\": [", "]}"))
            .getBytes(StandardCharsets.UTF_8);
    signer.update((id + "." + time + ".").getBytes(StandardCharsets.UTF_8));
    HttpRequest request =
        HttpRequest.newBuilder(uri)
            .timeout(ANSWER_WITHIN)
            .POST(HttpRequest.BodyPublishers.ofByteArray(body))
            .headers(
                "content-type",
                "application/json",
                "webhook-id",
                id,
                "webhook-timestamp",
                time,
                "webhook-signature",
                "v1," + Base64.getEncoder().encodeToString(signer.doFinal(body)))
            .build();
    int status = client.send(request, HttpResponse.BodyHandlers.discarding()).statusCode();
    if (status / 100 != 2) {
      throw new IOException("it answered " + status);
    }
  }
}
