package dev.oxbow.job;

import dev.oxbow.connections.Connections;
import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Endpoint;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The jobs that {@code oxbow serve} runs. Each is a process of its own, so none can take another's
 * memory, and they go on if the console is killed.
 */
public final class Fleet implements AutoCloseable {
  private static final Duration END_WITHIN = Duration.ofSeconds(35);

  /** Java gives a process that a signal ended an exit code above this. */
  private static final int SIGNALLED = 128;

  /**
   * That a job is the console's to resume.
   *
   * @param expire as it was typed
   * @param expiresAt when that runs out
   */
  record Enrolment(
      int format, @Nullable String expire, @Nullable String expiresAt, boolean notifies) {
    static final int FORMAT = 1;
    static final String FILE = "served.json";

    static Enrolment startingNow(@Nullable String expire, boolean notifies) {
      return new Enrolment(
          FORMAT,
          expire,
          Optional.ofNullable(Attendance.of(expire, null).expiry())
              .map(time -> time.truncatedTo(ChronoUnit.SECONDS).toString())
              .orElse(null),
          notifies);
    }
  }

  private final Home home;
  private final List<String> oxbow;
  private final Consumer<String> notices;
  private final Set<Process> processes = ConcurrentHashMap.newKeySet();

  /**
   * @param oxbow the command that runs Oxbow
   */
  public Fleet(Home home, List<String> oxbow, Consumer<String> notices) {
    this.home = home;
    this.oxbow = oxbow;
    this.notices = notices;
  }

  /** Returns when the job's checks have passed, and refuses as they do. */
  public synchronized JobFiles start(Plan plan) throws IOException, InterruptedException {
    Connections connections = home.connections();
    SyncRequest request = plan.request(connections);
    JobFiles files = home.job(plan.name());
    if (files.exists()) {
      throw new Refusal(
          "There is a job named " + plan.name() + " already. Resume it, or choose another name.");
    }
    Enrolment enrolment = Enrolment.startingNow(plan.expire(), plan.webhook() != null);
    for (Endpoint endpoint : List.of(request.source(), request.target())) {
      if (Endpoint.lacksSecret(endpoint.toString())
          && connections
              .completing(endpoint.side(), endpoint.toString())
              .filter(known -> known.reveal().equals(endpoint.reveal()))
              .isEmpty()) {
        connections.add(plan.name() + "-" + endpoint.side(), endpoint.reveal());
      }
    }
    if (plan.webhook() != null) {
      connections.add(plan.name() + "-notify", plan.webhook());
    }
    launch(
        files,
        Stream.concat(Stream.of("sync"), plan.arguments().stream()).toList(),
        enrolment,
        Map.of(
            "OXBOW_SOURCE", request.source().reveal(), "OXBOW_TARGET", request.target().reveal()));
    return files;
  }

  /** Runs a stopped job again, with its expiry counted from now. */
  public synchronized void resume(JobFiles files) throws IOException, InterruptedException {
    Optional<Enrolment> earlier = enrolmentOf(files);
    resume(
        files,
        Enrolment.startingNow(
            earlier.map(Enrolment::expire).orElse(null),
            earlier.filter(Enrolment::notifies).isPresent()));
  }

  private synchronized void resume(JobFiles files, Enrolment enrolment)
      throws IOException, InterruptedException {
    launch(files, List.of("resume", files.name()), enrolment, Map.of());
  }

  /** Those that were running when the console last ended. */
  public void resumeAll() throws IOException, InterruptedException {
    for (JobFiles files : home.jobs()) {
      try {
        Enrolment enrolment = enrolmentOf(files).orElse(null);
        if (enrolment != null
            && !files.isRunning()
            && files.wish() == JobFiles.Wish.RUN
            && files.status().phase() != Phase.DONE
            && !Attendance.of(enrolment.expiresAt, null).hasExpired()) {
          resume(files, enrolment);
          notices.accept("Resumed " + files.name() + ".");
        }
      } catch (Refusal refused) {
        notices.accept(files.name() + " could not be resumed. " + refused.getMessage());
        announceFailure(files);
      }
    }
  }

  private static Optional<Enrolment> enrolmentOf(JobFiles files) {
    return files.stored(Enrolment.FILE, Enrolment.class, Enrolment.FORMAT);
  }

  private void launch(
      JobFiles files, List<String> arguments, Enrolment enrolment, Map<String, String> secrets)
      throws IOException, InterruptedException {
    var line = new ArrayList<>(oxbow);
    line.addAll(arguments);
    line.add("--console=off");
    if (enrolment.expiresAt != null) {
      line.add("--expire=" + enrolment.expiresAt);
    }
    Path log = home.folder("logs").resolve(files.name() + ".log");
    var builder =
        new ProcessBuilder(line).redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()));
    // The console's own are no business of any one job.
    builder
        .environment()
        .keySet()
        .removeAll(List.of("OXBOW_SOURCE", "OXBOW_TARGET", "OXBOW_CHECKPOINT", "OXBOW_NOTIFY"));
    builder.environment().putAll(secrets);
    builder.environment().put("OXBOW_HOME", home.directory().toString());
    if (enrolment.notifies) {
      builder.environment().put("OXBOW_NOTIFY", webhookOf(files));
    }
    long logged = Files.exists(log) ? Files.size(log) : 0;
    String began = files.exists() ? files.status().updatedAt() : "";
    Process process = builder.redirectErrorStream(true).start();
    process.getOutputStream().close();
    processes.add(process);
    while (process.isAlive()
        && !(files.exists() && files.isRunning() && !files.status().updatedAt().equals(began))) {
      Thread.sleep(50);
    }
    if (!process.isAlive() && process.exitValue() != 0) {
      processes.remove(process);
      byte[] all = Files.readAllBytes(log);
      throw new Refusal(
          new String(all, (int) logged, all.length - (int) logged, StandardCharsets.UTF_8)
              .strip()
              .replaceFirst("(?s).*oxbow: ", ""));
    }
    files.replace(Enrolment.FILE, Json.compact(enrolment), StandardOpenOption.DSYNC);
    Thread.startVirtualThread(() -> {
      if (process.onExit().join().exitValue() > SIGNALLED && processes.contains(process)) {
        announceFailure(files);
      }
      processes.remove(process);
    });
  }

  private String webhookOf(JobFiles files) {
    return home.connections().expand("@" + files.name() + "-notify");
  }

  /** For a job that could not say so itself. */
  private void announceFailure(JobFiles files) {
    try {
      if (enrolmentOf(files).filter(Enrolment::notifies).isPresent()) {
        new Announcer(webhookOf(files)).lastWords(files.status(), "failed", new Warnings());
      }
    } catch (IOException | Refusal unsent) {
      notices.accept(
          "The failure of " + files.name() + " could not be announced: " + unsent.getMessage());
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
  }

  /** Lets each job finish its commit. The next console resumes them. */
  @Override
  public void close() {
    List<Process> running = List.copyOf(processes);
    processes.clear();
    running.forEach(Process::destroy);
    running.forEach(process ->
        process
            .onExit()
            .completeOnTimeout(process, END_WITHIN.toSeconds(), TimeUnit.SECONDS)
            .join());
  }
}
