package dev.oxbow.cli;

import dev.oxbow.demo.Demo;
import java.io.IOException;
import java.util.concurrent.Callable;
import picocli.CommandLine.Command;

@Command(
    name = "demo",
    description =
        "Migrate a busy bank between two throwaway replica sets, cut over, and roll back.")
final class DemoCommand implements Callable<Integer> {
  @Override
  public Integer call() throws IOException, InterruptedException {
    try (var demo = new Demo(TerminalReporter.orLog())) {
      Runtime.getRuntime().addShutdownHook(new Thread(demo::close));
      return demo.run() ? ExitCode.DONE : ExitCode.DATA_DIFFERS;
    }
  }
}
