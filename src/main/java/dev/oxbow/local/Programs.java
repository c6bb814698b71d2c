package dev.oxbow.local;

import de.flapdoodle.embed.mongo.distribution.Version;
import de.flapdoodle.embed.mongo.transitions.Mongod;
import de.flapdoodle.embed.process.archives.ExtractedFileSet;
import de.flapdoodle.reverse.StateID;
import dev.oxbow.failure.Refusal;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Pattern;

/**
 * Finds {@code mongod} and the database tools, and installs them into the user's cache if they are
 * not there.
 */
public final class Programs {
  public static final String USUAL_VERSION = "8.0";

  private Programs() {}

  /** The one that {@code OXBOW_MONGOD} names, else the one on the PATH, else an installed one. */
  public static Program mongod() throws IOException, InterruptedException {
    String set = System.getenv("OXBOW_MONGOD");
    if (set != null && !Files.isExecutable(Path.of(set))) {
      throw new Refusal(
          "OXBOW_MONGOD is " + set + ", which is not a program. Point it at mongod, or unset it.");
    }
    Optional<Path> present = set != null ? Optional.of(Path.of(set)) : onPath("mongod");
    return present.isPresent() ? asItIs(present.get()) : mongod(USUAL_VERSION);
  }

  /** Of a version such as "8.0". */
  public static Program mongod(String version) throws IOException, InterruptedException {
    Optional<Path> micromamba = onPath("micromamba");
    return micromamba.isPresent()
        ? new Conda(micromamba.get()).install("mongodb=" + version, "mongod")
        : fromMongoDb(version);
  }

  /** A tool such as "mongodump". */
  public static Program tool(String name) throws IOException, InterruptedException {
    Optional<Path> present = onPath(name);
    if (present.isPresent()) {
      return asItIs(present.get());
    }
    Path micromamba =
        onPath("micromamba")
            .orElseThrow(
                () -> new Refusal(name + " is missing. Put it, or micromamba, on the PATH."));
    return new Conda(micromamba).install("mongo-tools", name);
  }

  private static Program fromMongoDb(String version) {
    var wanted = Version.Main.valueOf("V" + version.replace('.', '_'));
    try (var files =
        Mongod.instance()
            .transitions(wanted)
            .walker()
            .initState(StateID.of(ExtractedFileSet.class))) {
      return asItIs(files.current().executable());
    } catch (RuntimeException failed) {
      throw new Refusal(
          "No mongod is on the PATH, and MongoDB's own could not be downloaded ("
              + failed.getMessage()
              + "). Install MongoDB 6.0 or later, or micromamba, or set OXBOW_MONGOD.");
    }
  }

  private static Program asItIs(Path program) {
    return new Program(List.of(program.toString()), false);
  }

  static Optional<Path> onPath(String name) {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(Objects.requireNonNullElse(System.getenv("PATH"), ""))
        .map(directory -> Path.of(directory, name))
        .filter(Files::isExecutable)
        .findFirst();
  }
}
