package dev.oxbow.console;

import dev.oxbow.failure.Halt;
import dev.oxbow.failure.NeedsOlderDriver;
import dev.oxbow.failure.Refusal;
import dev.oxbow.job.Answer;
import dev.oxbow.job.JobFiles;
import dev.oxbow.job.Json;
import dev.oxbow.job.Phase;
import dev.oxbow.job.Status;
import dev.oxbow.mongo.ServerError;
import io.javalin.Javalin;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.javalin.http.HandlerType;
import io.javalin.http.HttpResponseException;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.ServerSocketChannel;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import org.eclipse.jetty.server.HttpConfiguration;
import org.eclipse.jetty.server.HttpConnectionFactory;
import org.eclipse.jetty.server.SecureRequestCustomizer;
import org.eclipse.jetty.server.Server;
import org.eclipse.jetty.server.ServerConnector;
import org.eclipse.jetty.util.ssl.SslContextFactory;

/** Serves the API, the pages that use it, the metrics and the health checks. */
final class WebServer implements AutoCloseable {
  private static final Map<String, String> ASSETS =
      Map.of(
          "console.css",
          "text/css",
          "console.js",
          "text/javascript",
          "wizard.js",
          "text/javascript",
          "client.js",
          "text/javascript",
          "icon.svg",
          "image/svg+xml");

  /** A browser that has just finalized the job still has to fetch its last state. */
  private static final Duration LINGER = Duration.ofMillis(2500);

  private final Javalin app;
  private final Guard guard;
  private final Api api;
  private volatile long askedAtNanos = System.nanoTime();

  WebServer(Site site, ServerSocketChannel listener, String token, Api api) {
    this.api = api;
    guard = new Guard(site, token);
    app =
        Javalin.create(
                config -> {
                  config.startup.showJavalinBanner = false;
                  config.startup.startupWatcherEnabled = false;
                  config.concurrency.useVirtualThreads = true;
                  config.jetty.addConnector(
                      (server, http) -> connector(site, listener, server, http));
                  config.routes.before(guard::admit);
                  config.routes.exception(
                      HttpResponseException.class,
                      (failed, request) -> problem(request, failed.getStatus(), failed));
                  config.routes.exception(Exception.class, WebServer::explain);
                  config.routes.get(
                      "/",
                      request ->
                          request
                              .contentType("text/html; charset=utf-8")
                              .result(Pages.render("shell", api.jobs.fleet() != null)));
                  ASSETS.forEach((name, type) ->
                      config.routes.get(
                          "/" + name,
                          request ->
                              request
                                  .contentType(type + "; charset=utf-8")
                                  .result(Pages.asset(name))));
                  config.routes.get(
                      "/api/openapi.json",
                      request -> send(request, OpenApi.describe(api.routes())));
                  config.routes.get(
                      "/health/live", request -> send(request, Map.of("status", "up")));
                  config.routes.get("/health/ready", this::readiness);
                  config.routes.get(
                      "/metrics",
                      request -> {
                        guard.requireToken(request);
                        request.contentType(Metrics.CONTENT_TYPE).result(Metrics.of(statuses()));
                      });
                  api.routes()
                      .forEach(route ->
                          config.routes.addHttpHandler(
                              HandlerType.findOrCreate(route.method()),
                              route.path(),
                              request -> answer(route, request)));
                })
            .start();
  }

  private static ServerConnector connector(
      Site site, ServerSocketChannel listener, Server server, HttpConfiguration http) {
    ServerConnector connector;
    if (site.tls == null) {
      connector = new ServerConnector(server, new HttpConnectionFactory(http));
    } else {
      var tls = new SslContextFactory.Server();
      tls.setSslContext(site.tls);
      // The guard checks the host.
      http.addCustomizer(new SecureRequestCustomizer(false));
      connector = new ServerConnector(server, tls, new HttpConnectionFactory(http));
    }
    try {
      listener.configureBlocking(true);
      connector.open(listener);
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
    return connector;
  }

  private void answer(Route route, Context request) throws IOException, InterruptedException {
    guard.requireToken(request);
    askedAtNanos = System.nanoTime();
    Object result = route.action().on(request);
    String template = route.template();
    if (result instanceof String page) {
      request
          .contentType("text/html; charset=utf-8")
          .header(
              "Content-Disposition",
              "attachment; filename=\"" + request.pathParam("name") + "-report.html\"")
          .result(page);
    } else if (template != null && "text/html".equals(request.header("Accept"))) {
      request.contentType("text/html; charset=utf-8").result(Pages.render(template, result));
    } else if (result instanceof Answer answer
        && answer.verdict() == null
        && answer.outcome() != Answer.Outcome.DONE) {
      throw new ConflictResponse(String.join("\n", answer.lines()));
    } else {
      send(request, result);
    }
  }

  private List<Status> statuses() throws IOException {
    var statuses = new ArrayList<Status>();
    for (JobFiles files : api.jobs.all()) {
      statuses.add(files.status());
    }
    return statuses;
  }

  /** It names no job, and so needs no token. */
  private void readiness(Context request) throws IOException {
    boolean well =
        statuses().stream().noneMatch(status -> status.stalled() || status.phase() == Phase.FAILED);
    send(request.status(well ? 200 : 503), Map.of("status", well ? "up" : "down"));
  }

  private static void explain(Exception failure, Context request) {
    switch (failure) {
      case Refusal _, NeedsOlderDriver _ -> problem(request, 400, failure);
      case Api.ConsentNeeded _ -> problem(request, 409, failure);
      case Halt _, ServerError _ -> problem(request, 502, failure);
      // Only Oxbow's own messages are known to hold no secret.
      default ->
          send(
              request.status(500),
              new Messages.Problem(
                  "Unexpected failure: "
                      + failure.getClass().getSimpleName()
                      + ". Try again, or use the command line.",
                  false));
    }
  }

  private static void problem(Context request, int status, Exception failure) {
    send(
        request.status(status),
        new Messages.Problem(
            String.valueOf(failure.getMessage()), failure instanceof Api.ConsentNeeded));
  }

  private static void send(Context request, Object value) {
    request
        .contentType("application/json; charset=utf-8")
        .result(Json.compact(value).getBytes(StandardCharsets.UTF_8));
  }

  @Override
  public void close() {
    if (System.nanoTime() - askedAtNanos < LINGER.multipliedBy(2).toNanos()) {
      LockSupport.parkNanos(LINGER.toNanos());
    }
    app.stop();
  }
}
