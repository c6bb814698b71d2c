package dev.oxbow.testing;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.awaitility.Awaitility;
import org.bson.Document;

/** Calls the API of a console that a test has started. */
public record ConsoleClient(String address, String token) {
  private static final Pattern LINK = Pattern.compile("Console: (\\S+)/\\?token=([\\w$]+)");
  private static final HttpClient HTTP = HttpClient.newHttpClient();

  public static ConsoleClient of(Oxbow.Running running) {
    Matcher link =
        Awaitility.await()
            .atMost(Duration.ofMinutes(2))
            .failFast(() -> assertThat(running.process().isAlive()).as(running.output()).isTrue())
            .until(() -> LINK.matcher(running.output()), Matcher::find);
    return new ConsoleClient(link.group(1), link.group(2));
  }

  public String link() {
    return address + "/?token=" + token;
  }

  public int port() {
    return URI.create(address).getPort();
  }

  /** With no header but those given. */
  public HttpResponse<String> send(String path, String body, String... headers)
      throws IOException, InterruptedException {
    HttpRequest.Builder request = HttpRequest.newBuilder(URI.create(address + path));
    if (headers.length > 0) {
      request.headers(headers);
    }
    return HTTP.send(
        (body == null ? request : request.POST(HttpRequest.BodyPublishers.ofString(body))).build(),
        HttpResponse.BodyHandlers.ofString());
  }

  public String expect(int status, String path, String body)
      throws IOException, InterruptedException {
    HttpResponse<String> response = send(path, body, "Authorization", "Bearer " + token);
    assertThat(response.statusCode()).as(response.body()).isEqualTo(status);
    return response.body();
  }

  public Document get(String path) throws IOException, InterruptedException {
    return Document.parse(expect(200, path, null));
  }

  public Document post(String path, Map<String, ?> body) throws IOException, InterruptedException {
    return Document.parse(expect(200, path, new Document(body).toJson()));
  }

  public Document status(String job) throws IOException, InterruptedException {
    return get("/api/jobs/" + job).get("status", Document.class);
  }
}
