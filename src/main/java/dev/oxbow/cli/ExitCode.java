package dev.oxbow.cli;

import dev.oxbow.job.Answer;

/** What a command's exit status means. */
final class ExitCode {
  static final int DONE = 0;
  static final int DATA_DIFFERS = 1;
  static final int REFUSED = 2;
  static final int RESUMABLE = 3;

  private ExitCode() {}

  /** Prints an answer's lines, and returns what its outcome means. */
  static int of(Answer answer) {
    boolean failed =
        answer.outcome() == Answer.Outcome.REFUSED || answer.outcome() == Answer.Outcome.FAILED;
    answer
        .lines()
        .forEach(failed ? Failures::print : line -> System.out.println(Text.oneLine(line)));
    return switch (answer.outcome()) {
      case DONE -> DONE;
      case DIFFERS -> DATA_DIFFERS;
      case REFUSED, NEEDS_CONSENT -> REFUSED;
      case FAILED, WORKING -> RESUMABLE;
    };
  }
}
