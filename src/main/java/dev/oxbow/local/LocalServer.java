package dev.oxbow.local;

import dev.oxbow.failure.Halt;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/** One {@code mongod} on the loopback address, which lives no longer than this process. */
public final class LocalServer implements AutoCloseable {
  private static final Duration START_WITHIN = Duration.ofMinutes(3);
  private static final String ADDRESS = "127.0.0.1";

  private final ProcessBuilder command;
  private final Path directory;
  private final int port;
  private volatile Process process;

  /** Starts the process, and does not wait for it. */
  public LocalServer(Program mongod, Path directory, List<String> options) throws IOException {
    this.directory = directory;
    try (var free = new ServerSocket(0, 1, InetAddress.ofLiteral(ADDRESS))) {
      port = free.getLocalPort();
    }
    Files.createDirectories(directory.resolve("data"));
    var arguments =
        new ArrayList<>(List.of("--bind_ip", ADDRESS, "--port", Integer.toString(port)));
    arguments.addAll(List.of("--dbpath", directory.resolve("data").toString(), "--nounixsocket"));
    arguments.addAll(options);
    command =
        mongod
            .with(arguments)
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()));
    process = command.start();
    Runtime.getRuntime().addShutdownHook(new Thread(this::close));
  }

  public String address() {
    return ADDRESS + ":" + port;
  }

  public Path directory() {
    return directory;
  }

  public ProcessHandle process() {
    return process.toHandle();
  }

  public void awaitListening() throws InterruptedException {
    long deadline = System.nanoTime() + START_WITHIN.toNanos();
    while (true) {
      try (var _ = new Socket(InetAddress.ofLiteral(ADDRESS), port)) {
        return;
      } catch (IOException _) {
        if (!process.isAlive() || System.nanoTime() - deadline > 0) {
          throw new Halt("mongod did not start. The end of its log:\n" + endOfLog());
        }
        Thread.sleep(100);
      }
    }
  }

  /** After {@link #close}: the same server again, on the same port and files. */
  public void restart() throws IOException, InterruptedException {
    process = command.start();
    awaitListening();
  }

  private Path log() {
    return directory.resolve("mongod.log");
  }

  private String endOfLog() {
    try {
      List<String> lines = Files.readAllLines(log());
      return String.join("\n", lines.subList(Math.max(0, lines.size() - 5), lines.size()));
    } catch (IOException unreadable) {
      return unreadable.toString();
    }
  }

  /** Kills it, as a power cut would. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }
}
