package dev.oxbow.simulation;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import javax.tools.ToolProvider;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SimulationTest {
  private static final long SEED = Long.getLong("seed", 1);
  private static final int SEEDS = Integer.getInteger("seeds", 12);

  @TempDir Path scratch;

  @Test
  void noCrashLosesOrRepeatsAChange() throws Exception {
    assertThat(Simulation.run(SEED, SEEDS, scratch))
        .contains("crash", "fenced")
        .anyMatch(step -> step.startsWith("in lanes of one slice"))
        .anyMatch(step -> step.startsWith("in lanes of several slices"));
  }

  @Test
  void seedReplaysExactly() throws Exception {
    assertThat(Simulation.run(SEED, 2, scratch)).isEqualTo(Simulation.run(SEED, 2, scratch));
  }

  /** One source file is compiled again with a bug in it, and the simulation is run on that. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          apply/Applier      | && slicesDone.contains(                         | && slicesDone.isEmpty() && slicesDone.contains(
          apply/Lanes        | spec.couplesDocuments()                         | spec.isCapped()
          apply/Applier      | subList(0, done)                                | subList(done - 1, done)
          apply/WindowWriter | commit(from.planning(plan),                     | commit(next,
          fold/Fold          | write.diffs().add(                              | write.diffs().clear(); write.diffs().add(
          fold/Fold          | case REWRITE, DELETE -> Kind.REWRITE            | case REWRITE, DELETE -> Kind.INSERT
          ledger/Checkpoint  | plan.to.isAfter(reached) ? plan : null          | false ? plan : null
          ledger/Entries     | ledger.marker(slot).put("epoch", epoch).build() | ledger.marker(slot).build()
          """)
  void plantedBugIsCaught(String file, String right, String wrong) {
    assertThatThrownBy(() -> simulateWith(file, right, wrong))
        .cause()
        .isInstanceOf(AssertionError.class)
        .hasMessageContaining("[seed ");
  }

  @Test
  void harmlessChangeIsNotTakenForABug() throws Exception {
    assertThat(simulateWith("apply/Lanes", "WORTH_A_LANE = 200", "WORTH_A_LANE = 100"))
        .asString()
        .contains("in lanes");
  }

  private Object simulateWith(String file, String right, String wrong) throws Exception {
    String source = Files.readString(Path.of("src/main/java/dev/oxbow", file + ".java"));
    assertThat(source).containsOnlyOnce(right);
    Path planted =
        Files.writeString(
            scratch.resolve(Path.of(file).getFileName() + ".java"), source.replace(right, wrong));
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-implicit:none",
                    "-d",
                    scratch.toString(),
                    planted.toString()))
        .isZero();

    var path = new ArrayList<>(List.of(scratch.toUri().toURL()));
    for (String entry : System.getProperty("java.class.path").split(File.pathSeparator, -1)) {
      path.add(Path.of(entry).toUri().toURL());
    }
    try (var loader =
        new URLClassLoader(path.toArray(URL[]::new), ClassLoader.getPlatformClassLoader())) {
      var run =
          loader
              .loadClass(Simulation.class.getName())
              .getMethod("run", long.class, int.class, Path.class);
      return run.invoke(null, 1, 12, scratch);
    }
  }
}
