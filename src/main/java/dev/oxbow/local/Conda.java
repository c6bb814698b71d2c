package dev.oxbow.local;

import dev.oxbow.failure.Refusal;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Installs conda-forge's builds. Where it has none for this processor, the x86-64 build runs under
 * qemu.
 */
final class Conda {
  private static final String GLIBC = "2.34";
  private static final String EMULATOR = "qemu-x86_64-static";

  private final Path micromamba;
  private final Path cache;
  private final Path log;

  Conda(Path micromamba) {
    String set = System.getenv("XDG_CACHE_HOME");
    this.micromamba = micromamba;
    this.cache =
        (set != null ? Path.of(set) : Path.of(System.getProperty("user.home"), ".cache"))
            .resolve("oxbow");
    this.log = cache.resolve("install.log");
  }

  Program install(String specification, String program) throws IOException, InterruptedException {
    Files.createDirectories(cache);
    synchronized (Conda.class) {
      try (var file =
              FileChannel.open(
                  cache.resolve("lock"), StandardOpenOption.CREATE, StandardOpenOption.WRITE);
          var _ = file.lock()) {
        return installLocked(specification, program);
      }
    }
  }

  private Program installLocked(String specification, String program)
      throws IOException, InterruptedException {
    Path own = cache.resolve(specification.replace('=', '-'));
    Path foreign = cache.resolve(own.getFileName() + "-x86-64");
    if (!isComplete(foreign) && create(own, specification, false)) {
      return new Program(List.of(own.resolve("bin").resolve(program).toString()), false);
    }
    Path libc = cache.resolve("libc-x86-64");
    boolean mayEmulate =
        System.getProperty("os.name").equals("Linux")
            && !System.getProperty("os.arch").equals("amd64");
    if (!mayEmulate
        || !create(foreign, specification, true)
        || !create(libc, "sysroot_linux-64=" + GLIBC, true)) {
      throw new Refusal(
          "micromamba could not install "
              + specification
              + "; see "
              + log
              + ". Put "
              + program
              + " on the PATH instead.");
    }
    return new Program(
        List.of(
            emulator().toString(),
            "-L",
            libc.resolve("x86_64-conda-linux-gnu/sysroot").toString(),
            foreign.resolve("bin").resolve(program).toString()),
        true);
  }

  private boolean create(Path prefix, String specification, boolean x86)
      throws IOException, InterruptedException {
    if (isComplete(prefix)) {
      return true;
    }
    var line = new ArrayList<>(List.of(micromamba.toString(), "create", "--yes", "--quiet"));
    line.addAll(
        List.of("--override-channels", "--channel", "conda-forge", "--prefix", prefix.toString()));
    var install = new ProcessBuilder(line);
    if (x86) {
      line.addAll(List.of("--platform", "linux-64"));
      install.environment().put("CONDA_OVERRIDE_GLIBC", GLIBC);
    }
    line.add(specification);
    if (succeeds(install)) {
      Files.createFile(prefix.resolve("complete"));
    }
    return isComplete(prefix);
  }

  private static boolean isComplete(Path prefix) {
    return Files.exists(prefix.resolve("complete"));
  }

  /**
   * Unpacks the distribution's own package into the cache, which needs no root and changes nothing
   * else.
   */
  private Path emulator() throws IOException, InterruptedException {
    Optional<Path> installed = Programs.onPath(EMULATOR);
    Path home = cache.resolve("qemu");
    Path unpacked = home.resolve("usr/bin").resolve(EMULATOR);
    if (installed.isPresent() || isComplete(home)) {
      return installed.orElse(unpacked);
    }
    Files.createDirectories(home.resolve("lists/partial"));
    if (Programs.onPath("apt-get").isPresent()
        && succeeds(apt(home, "update"))
        && succeeds(apt(home, "download", "qemu-user-static", "qemu-user"))) {
      try (Stream<Path> files = Files.list(home)) {
        for (Path file : files.filter(any -> any.toString().endsWith(".deb")).toList()) {
          var _ =
              succeeds(
                  new ProcessBuilder("dpkg-deb", "--extract", file.toString(), home.toString()));
        }
      }
    }
    if (!Files.isExecutable(unpacked)) {
      throw new Refusal(
          "conda-forge has no MongoDB for this processor, and "
              + EMULATOR
              + " is missing. "
              + "Install qemu-user-static, or put a mongod on the PATH.");
    }
    Files.createFile(home.resolve("complete"));
    return unpacked;
  }

  private static ProcessBuilder apt(Path home, String... arguments) {
    var line = new ArrayList<>(List.of("apt-get", "-q", "-o", "Debug::NoLocking=1"));
    line.addAll(
        List.of("-o", "Dir::State::Lists=" + home.resolve("lists"), "-o", "Dir::Cache=" + home));
    line.addAll(List.of(arguments));
    return new ProcessBuilder(line).directory(home.toFile());
  }

  private boolean succeeds(ProcessBuilder program) throws IOException, InterruptedException {
    return program
            .redirectErrorStream(true)
            .redirectOutput(ProcessBuilder.Redirect.appendTo(log.toFile()))
            .start()
            .waitFor()
        == 0;
  }
}
