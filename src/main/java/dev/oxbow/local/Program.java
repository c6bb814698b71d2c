package dev.oxbow.local;

import java.util.ArrayList;
import java.util.List;

/**
 * How to start a MongoDB program on this machine.
 *
 * @param emulated whether it is built for another processor, and so several times slower
 */
public record Program(List<String> command, boolean emulated) {
  public ProcessBuilder with(List<String> arguments) {
    var line = new ArrayList<>(command);
    line.addAll(arguments);
    return new ProcessBuilder(line);
  }
}
