package dev.oxbow.cli;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import picocli.CommandLine;
import picocli.CommandLine.Help.Ansi;

class ReferenceTest {
  private static final Path PAGE = Path.of("docs/commands.md");
  private static final String REWRITE = "mvn test -Dtest=ReferenceTest -Drewrite";

  @Test
  void commandReferenceIsWhatTheCommandsPrint() throws Exception {
    CommandLine oxbow = Main.commandLine();
    var page =
        new StringBuilder(
            "# Commands\n\nThis is each command's `--help`. `" + REWRITE + "` writes it anew.\n");
    page.append(section(oxbow));
    oxbow.getSubcommands().values().stream()
        .flatMap(command ->
            command.getSubcommands().isEmpty()
                ? Stream.of(command)
                : command.getSubcommands().values().stream())
        .filter(command -> !command.getCommandName().equals("help"))
        .forEach(command ->
            page.append(section(command).replaceFirst("(?s)\nExit codes:.*(?=```)", "")));
    if (System.getProperty("rewrite") != null) {
      Files.writeString(PAGE, page);
    }
    assertThat(Files.readString(PAGE)).as("run " + REWRITE).isEqualTo(page.toString());
  }

  private static String section(CommandLine command) {
    return "\n## "
        + command.getCommandSpec().qualifiedName()
        + "\n\n```text\n"
        + command.getUsageMessage(Ansi.OFF)
        + "```\n";
  }
}
