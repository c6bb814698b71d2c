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
import org.jspecify.annotations.Nullable;

/** Posts JSON, signed as Standard Webhooks are. Anything but a 2xx answer is a failure. */
public final class Webhook implements Target {
  private static final String SECRET = "OXBOW_WEBHOOK_SECRET";
  private static final String AUTHORITY = "OXBOW_WEBHOOK_CA";
  private static final String ENCODED = "whsec_";
  private static final int SHORTEST_SECRET = 16;
  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(30);

  private final URI uri;
  private final @Nullable Mac signer;
  private final HttpClient client;

  public Webhook(Address address, Map<String, String> environment, boolean mustSign) {
    uri = address.uri();
    if (uri.getHost() == null
        || (address.scheme().equals("http") && !Address.isLoopback(uri.getHost()))) {
      throw new Refusal(
          "A webhook needs https:// and a host, unless it is on loopback. Correct "
              + address
              + ".");
    }
    signer =
        mustSign || environment.containsKey(SECRET)
            ? signerOf(environment.getOrDefault(SECRET, ""))
            : null;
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

  private static Mac signerOf(String secret) {
    try {
      byte[] key =
          secret.startsWith(ENCODED)
              ? Base64.getDecoder().decode(secret.substring(ENCODED.length()))
              : secret.getBytes(StandardCharsets.UTF_8);
      if (key.length < SHORTEST_SECRET) {
        throw new InvalidKeyException();
      }
      Mac signer = Mac.getInstance("HmacSHA256");
      signer.init(new SecretKeySpec(key, "HmacSHA256"));
      return signer;
    } catch (GeneralSecurityException | IllegalArgumentException _) {
      throw new Refusal(
          "A webhook's batches are signed. Set "
              + SECRET
              + " to a secret of "
              + SHORTEST_SECRET
              + " characters or more, which the receiver has too.");
    }
  }

  @Override
  public void deliver(List<Event> events) throws IOException, InterruptedException {
    post(
        events.getFirst().id(),
        events.stream()
            .map(Event::toJson)
            .collect(Collectors.joining(", ", "{\"events\": [", "]}")));
  }

  public synchronized void post(String id, String json) throws IOException, InterruptedException {
    String time = Long.toString(Instant.now().getEpochSecond());
    byte[] body = json.getBytes(StandardCharsets.UTF_8);
    HttpRequest.Builder request =
        HttpRequest.newBuilder(uri)
            .timeout(ANSWER_WITHIN)
            .POST(HttpRequest.BodyPublishers.ofByteArray(body))
            .headers(
                "content-type", "application/json", "webhook-id", id, "webhook-timestamp", time);
    if (signer != null) {
      signer.update((id + "." + time + ".").getBytes(StandardCharsets.UTF_8));
      request.header(
          "webhook-signature", "v1," + Base64.getEncoder().encodeToString(signer.doFinal(body)));
    }
    int status = client.send(request.build(), HttpResponse.BodyHandlers.discarding()).statusCode();
    if (status / 100 != 2) {
      throw new IOException("it answered " + status);
    }
  }
}
