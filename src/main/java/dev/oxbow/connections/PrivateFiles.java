package dev.oxbow.connections;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.StandardOpenOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Objects;
import java.util.UUID;

/** Files that only their owner can read. */
public final class PrivateFiles {
  private static final int SECRET_BYTES = 24;

  private PrivateFiles() {}

  /** Makes a directory, and those above it, if they are missing. */
  public static Path createDirectories(Path directory) throws IOException {
    return Files.createDirectories(
        directory,
        PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rwx------")));
  }

  /** A path beside a file, in a directory that then exists. */
  static Path beside(Path file, String suffix) throws IOException {
    return createDirectories(Objects.requireNonNull(file.toAbsolutePath().getParent()))
        .resolve(file.getFileName() + suffix);
  }

  private static Path draft(Path file, byte[] bytes) throws IOException {
    Path draft =
        Files.createFile(
            beside(file, "." + UUID.randomUUID()),
            PosixFilePermissions.asFileAttribute(PosixFilePermissions.fromString("rw-------")));
    return Files.write(draft, bytes, StandardOpenOption.DSYNC);
  }

  /** Readers see the old bytes or the new, never a part. */
  public static void replace(Path file, byte[] bytes) throws IOException {
    Files.move(draft(file, bytes), file, StandardCopyOption.ATOMIC_MOVE);
  }

  /** The random secret that a file holds. The first to ask makes it. */
  public static String secretIn(Path file) throws IOException {
    if (!Files.exists(file)) {
      Path draft = draft(file, newSecret().getBytes(StandardCharsets.US_ASCII));
      try {
        Files.createLink(file, draft);
      } catch (FileAlreadyExistsException _) {
        // Another process was quicker.
      } finally {
        Files.delete(draft);
      }
    }
    return Files.readString(file).strip();
  }

  static String newSecret() {
    byte[] bytes = new byte[SECRET_BYTES];
    new SecureRandom().nextBytes(bytes);
    return HexFormat.of().formatHex(bytes);
  }
}
