package dev.oxbow.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.oxbow.failure.Refusal;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConfigFileTest {
  @TempDir Path directory;

  private List<String> expand(String yaml, String... more) throws IOException {
    Path file = Files.writeString(directory.resolve("job.yaml"), yaml);
    List<String> args =
        Stream.concat(Stream.of("sync", "--config", file.toString()), Stream.of(more)).toList();
    return ConfigFile.expand(args, Main.commandLine(), Map.of("SECRET", "a: \"b\" $1")).stream()
        .filter(arg -> arg.contains("=") || arg.equals("--strict"))
        .toList();
  }

  @Test
  void fileBecomesOptionsAndTheCommandLineWins() throws IOException {
    assertThat(
            expand(
                """
                Mask_Key: ${SECRET}
                name: ignored
                strict: yes
                merge: false
                from: 1799159400.10
                rename: {shop: new}
                includes:
                  - shop
                  - {namespace: a.b, filter: {x: '${SECRET}'}}
                """,
                "--name",
                "mine"))
        .containsExactly(
            "--mask-key=a: \"b\" $1",
            "--strict",
            "--from=1799159400.10",
            "--rename=shop=new",
            "--include=shop",
            "--include={\"namespace\":\"a.b\",\"filter\":{\"x\":\"a: \\\"b\\\" $1\"}}");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          sorce: hunter2                         | unknown setting 'sorce'
          source: [mongodb://u:hunter2@a         | not valid YAML
          source: ${UNSET}hunter2                | ${UNSET}
          include:                               | needs one value
          include: []                            | empty include
          {name: hunter2, Name: b}               | twice
          mongodb://u:hunter2@a                  | no settings
          """)
  void badFileIsRefusedWithoutItsValues(String yaml, String cause) {
    assertThatThrownBy(() -> expand(yaml))
        .isInstanceOf(Refusal.class)
        .message()
        .contains(cause)
        .doesNotContain("hunter2");
  }
}
