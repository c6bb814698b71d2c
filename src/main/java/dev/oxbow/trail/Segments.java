package dev.oxbow.trail;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.Locale;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** A trail's files. Each is named after its first frame, and holds whole frames end to end. */
public record Segments(Path directory, String suffix) {
  public static Segments ofTrail(Path directory) {
    return new Segments(directory, ".trail");
  }

  public Path pathOf(long first) {
    return directory.resolve(String.format(Locale.ROOT, "%020d", first) + suffix);
  }

  /** The first number of each. What a copying tool has not yet given its name is passed over. */
  public NavigableSet<Long> list() throws IOException {
    if (!Files.isDirectory(directory)) {
      return new TreeSet<>();
    }
    try (Stream<Path> files = Files.list(directory)) {
      return files
          .map(file -> file.getFileName().toString())
          .filter(name -> name.matches("0\\d{19}" + Pattern.quote(suffix)))
          .map(name -> Long.parseUnsignedLong(name, 0, name.indexOf('.'), 10))
          .collect(Collectors.toCollection(TreeSet::new));
    }
  }

  /** For its owner alone. Its name is on disk when this returns. */
  public void create(long first) throws IOException {
    Files.createDirectories(
        directory,
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
    Files.createFile(
        pathOf(first),
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    try (var folder = FileChannel.open(directory)) {
      folder.force(true);
    }
  }

  public void deleteAll() throws IOException {
    for (long first : list()) {
      Files.deleteIfExists(pathOf(first));
    }
  }
}
