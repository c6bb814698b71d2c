package dev.oxbow.job;

import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.channels.FileLock;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.HashSet;
import java.util.Optional;
import java.util.Set;

/**
 * Locks that tell whether a file's owner is alive. Closing any channel to a file would release this
 * process's own lock on it, so those are looked up here and never probed.
 */
final class Locks {
  private static final Set<Path> HELD = new HashSet<>();

  private Locks() {}

  /** A lock, held until it is closed or the process dies. */
  interface Held extends AutoCloseable {
    @Override
    void close() throws IOException;
  }

  static synchronized boolean isLocked(Path path) throws IOException {
    if (HELD.contains(path)) {
      return true;
    }
    try (var file = FileChannel.open(path);
        FileLock free = file.tryLock(0, Long.MAX_VALUE, true)) {
      return free == null;
    } catch (NoSuchFileException _) {
      return false;
    }
  }

  /**
   * Locks a file, unless someone has.
   *
   * @param knownAs the name under which it is looked for, which it may yet be given
   */
  static synchronized Optional<Held> tryLock(Path path, Path knownAs) throws IOException {
    if (HELD.contains(knownAs)) {
      return Optional.empty();
    }
    var file = FileChannel.open(path, StandardOpenOption.CREATE, StandardOpenOption.WRITE);
    if (file.tryLock() == null) {
      file.close();
      return Optional.empty();
    }
    HELD.add(knownAs);
    return Optional.of(() -> {
      synchronized (Locks.class) {
        HELD.remove(knownAs);
        file.close();
      }
    });
  }
}
