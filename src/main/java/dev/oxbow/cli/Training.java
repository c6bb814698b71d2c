package dev.oxbow.cli;

import dev.oxbow.job.Home;
import dev.oxbow.job.Sample;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.jar.JarFile;

/**
 * What the launcher runs once after a build, for the JVM to record in its AOT cache: the quick
 * commands on a sample job, and the loading of the classes that a sync needs, which cannot be run
 * without servers.
 */
public final class Training {
  private static final List<String> UNUSED =
      List.of("async", "crypt", "gridfs", "netty", "model", "pojo", "-info");

  private Training() {}

  public static void main(String[] args) throws IOException, InterruptedException {
    Sample.saveIn(Home.fromEnvironment());
    for (String line : List.of("--help", "sync --help", "status", "status --json", "list")) {
      var _ = Main.commandLine().execute(line.split(" ", -1));
    }
    // Only parsed: run, it would take real servers from the environment.
    var _ = Main.commandLine().parseArgs("sync", "--mode", "copy", "--include", "sample");
    for (String jar : args) {
      try (var file = new JarFile(Path.of(jar).toFile())) {
        file.stream()
            .map(entry -> entry.getName().replace('/', '.'))
            .filter(name -> name.endsWith(".class") && UNUSED.stream().noneMatch(name::contains))
            .map(name -> name.substring(0, name.lastIndexOf('.')))
            .forEach(Training::load);
      }
    }
  }

  private static void load(String name) {
    try {
      Class.forName(name, false, Training.class.getClassLoader());
    } catch (ClassNotFoundException | LinkageError _) {
      // It belongs to a part of the driver whose optional library is absent.
    }
  }
}
