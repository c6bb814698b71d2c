package dev.oxbow.cli;

import java.util.concurrent.Callable;
import picocli.CommandLine;
import picocli.CommandLine.Command;
import picocli.CommandLine.HelpCommand;
import picocli.CommandLine.IVersionProvider;

/** The {@code oxbow} command. */
@Command(
    name = "oxbow",
    description = "Moves or mirrors a live MongoDB replica set with no downtime.",
    mixinStandardHelpOptions = true,
    scope = CommandLine.ScopeType.INHERIT,
    versionProvider = Main.Version.class,
    sortOptions = false,
    sortSynopsis = false,
    usageHelpWidth = 100,
    subcommands = {
      DemoCommand.class,
      SyncCommand.class,
      StatusCommand.class,
      ListCommand.class,
      SteeringCommands.Pause.class,
      SteeringCommands.Resume.class,
      SteeringCommands.Stop.class,
      RemovalCommands.Reset.class,
      RemovalCommands.Remove.class,
      HelpCommand.class
    },
    exitCodeListHeading = "%nExit codes:%n",
    exitCodeList = {
      "0:done",
      "1:data differs",
      "2:refused; nothing was written",
      "3:failed or stopped while running; the same command resumes"
    })
public final class Main implements Callable<Integer> {
  public static void main(String[] args) {
    System.exit(commandLine().execute(args));
  }

  static CommandLine commandLine() {
    return new CommandLine(new Main())
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .setParameterExceptionHandler(Failures::usage)
        .setExecutionExceptionHandler((failure, _, _) -> Failures.report(failure));
  }

  @Override
  public Integer call() {
    commandLine().usage(System.err);
    return ExitCode.REFUSED;
  }

  static final class Version implements IVersionProvider {
    @Override
    public String[] getVersion() {
      return new String[] {"Oxbow " + Main.class.getPackage().getImplementationVersion()};
    }
  }
}
