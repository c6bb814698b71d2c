package dev.oxbow.testing;

import static java.util.concurrent.TimeUnit.MINUTES;
import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.bson.Document;

/**
 * Runs {@code ./oxbow} as an operator does: as a process, from another directory, with a 512 MB
 * heap.
 */
public final class Oxbow implements AutoCloseable {
  private static final Path LAUNCHER = Path.of("oxbow").toAbsolutePath();

  public final Path home;
  public final Map<String, String> environment = new HashMap<>();
  private final List<Process> started = new ArrayList<>();

  public Oxbow() {
    try {
      home = Files.createTempDirectory("oxbow-home");
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }

  public record Result(int exit, String output) {
    public Result exits(int expected) {
      assertThat(exit).as(output).isEqualTo(expected);
      assertThat(output).doesNotContain("\tat ", "Exception in", "Unexpected failure");
      return this;
    }

    public Result says(String... parts) {
      assertThat(output).contains(parts);
      return this;
    }
  }

  public record Running(Process process, Path log) {
    public String output() throws IOException {
      return Files.readString(log);
    }

    public Result await() throws IOException, InterruptedException {
      assertThat(process.waitFor(Integer.getInteger("patienceMinutes", 5), MINUTES))
          .as(output())
          .isTrue();
      return new Result(process.exitValue(), output());
    }

    public void kill() {
      process.destroyForcibly().onExit().join();
    }

    public void signal(String name) throws IOException, InterruptedException {
      Oxbow.signal(name, process.pid());
    }
  }

  public static void signal(String name, long process) throws IOException, InterruptedException {
    assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + process).start().waitFor())
        .isZero();
  }

  public Running start(List<String> arguments) throws IOException {
    var line = new ArrayList<>(List.of(LAUNCHER.toString()));
    line.addAll(arguments);
    Path log = Files.createTempFile(home, "output", ".log");
    var builder =
        new ProcessBuilder(line)
            .directory(home.toFile())
            .redirectErrorStream(true)
            .redirectOutput(log.toFile());
    builder.environment().putAll(environment);
    builder.environment().put("OXBOW_HOME", home.toString());
    builder.environment().put("XDG_CONFIG_HOME", home.resolve("config").toString());
    builder
        .environment()
        .put("OXBOW_JAVA_OPTS", "-Xmx512m " + System.getProperty("oxbow.options", ""));
    Process process = builder.start();
    process.getOutputStream().close();
    started.add(process);
    return new Running(process, log);
  }

  public Result run(String... arguments) throws IOException, InterruptedException {
    return start(List.of(arguments)).await();
  }

  public Document status() throws IOException, InterruptedException {
    return Document.parse(run("status", "--json").exits(0).output());
  }

  @Override
  public void close() {
    started.stream().flatMap(Process::descendants).forEach(ProcessHandle::destroyForcibly);
    started.forEach(process -> process.destroyForcibly().onExit().join());
    Cluster.deleteTree(home);
  }
}
