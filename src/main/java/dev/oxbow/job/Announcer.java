package dev.oxbow.job;

import dev.oxbow.events.Webhook;
import dev.oxbow.failure.Refusal;
import dev.oxbow.tunnel.Address;
import java.io.IOException;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.UUID;

/**
 * Tells a webhook when a job is ready, has stalled or has failed. Its own trouble never holds the
 * job up.
 */
public final class Announcer {
  private static final Duration STALLED_AFTER = Duration.ofSeconds(10);

  /** A busy job can drop out of either state for a moment, which is no news. */
  private static final Duration FORGET_AFTER = Duration.ofMinutes(1);

  private static final Duration LAST_WORDS_WITHIN = Duration.ofSeconds(10);
  private static final int ATTEMPTS = 3;

  private record Announcement(String job, String event, String text, String time) {}

  private final Webhook webhook;
  private final Map<String, Instant> lastHeld = new HashMap<>();
  private Instant lastMoving = Instant.now();

  Announcer(String address) {
    webhook =
        new Webhook(
            Address.parse(address)
                .filter(parsed -> parsed.scheme().matches("https?"))
                .orElseThrow(
                    () -> new Refusal("--notify takes a webhook. Give it an https:// address.")),
            System.getenv(),
            false);
  }

  void observe(Status status, Warnings warnings) {
    Instant now = Instant.now();
    lastMoving = status.stalled() ? lastMoving : now;
    if (status.readyForCutover() && isNews("ready", now)) {
      var _ = post(status.name(), "ready", "is ready for cutover.", warnings);
    }
    if (now.isAfter(lastMoving.plus(STALLED_AFTER)) && isNews("stalled", now)) {
      var _ =
          post(
              status.name(),
              "stalled",
              "has stalled. It is waiting on " + status.waitingOn(),
              warnings);
    }
  }

  private boolean isNews(String event, Instant now) {
    Instant before = lastHeld.put(event, now);
    return before == null || now.isAfter(before.plus(FORGET_AFTER));
  }

  /** Waits a little for the delivery, as the process is about to end. */
  void lastWords(Status status, String event, Warnings warnings) throws InterruptedException {
    var _ =
        post(
                status.name(),
                event,
                "has " + event + ". It is waiting on " + status.waitingOn(),
                warnings)
            .join(LAST_WORDS_WITHIN);
  }

  private Thread post(String job, String event, String what, Warnings warnings) {
    String body =
        Json.compact(
            new Announcement(
                job, event, "The Oxbow job " + job + " " + what, Instant.now().toString()));
    String id = UUID.randomUUID().toString();
    return Thread.startVirtualThread(() -> {
      try {
        deliver(id, body, warnings);
      } catch (InterruptedException _) {
        Thread.currentThread().interrupt();
      }
    });
  }

  private void deliver(String id, String body, Warnings warnings) throws InterruptedException {
    for (int attempt = 1; ; attempt++) {
      try {
        webhook.post(id, body);
        return;
      } catch (IOException failed) {
        if (attempt == ATTEMPTS) {
          warnings.accept(
              "The webhook in --notify missed an announcement ("
                  + Objects.requireNonNullElse(
                      failed.getMessage(), failed.getClass().getSimpleName())
                  + "). Check its address.");
          return;
        }
      }
      Thread.sleep(Duration.ofSeconds(attempt));
    }
  }
}
