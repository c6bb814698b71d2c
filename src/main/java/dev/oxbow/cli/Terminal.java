package dev.oxbow.cli;

import java.io.Console;
import java.util.Optional;

/** The terminal, if a person is at one. */
final class Terminal {
  private Terminal() {}

  static Optional<Console> find() {
    return Optional.ofNullable(System.console()).filter(Console::isTerminal);
  }

  static boolean canRedraw() {
    return find().isPresent() && !"dumb".equals(System.getenv("TERM"));
  }
}
