package dev.oxbow.cli;

/** What a command's exit status means. */
final class ExitCode {
  static final int DONE = 0;
  static final int DATA_DIFFERS = 1;
  static final int REFUSED = 2;
  static final int RESUMABLE = 3;

  private ExitCode() {}
}
