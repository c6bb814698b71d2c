package dev.oxbow;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.domain.JavaPackage;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import com.tngtech.archunit.core.importer.ImportOption;
import dev.oxbow.testing.Checker;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/**
 * Imports point one way. The side that reads and the side that writes meet only in {@code flow}.
 */
class ArchitectureTest {
  private static final JavaClasses PRODUCT =
      new ClassFileImporter()
          .withImportOption(new ImportOption.DoNotIncludeTests())
          .importPackages("dev.oxbow");

  private static final Map<String, String> MAY_IMPORT =
      Map.ofEntries(
          Map.entry("bson", ""),
          Map.entry("failure", ""),
          Map.entry("flow", "bson"),
          Map.entry("time", "failure flow"),
          Map.entry("mongo", "bson failure flow"),
          Map.entry("select", "bson failure flow"),
          Map.entry("connections", "bson failure mongo tunnel local"),
          Map.entry("console", "failure flow mongo tunnel check verify connections time job"),
          Map.entry("trail", "bson failure flow"),
          Map.entry("tunnel", "failure mongo trail"),
          Map.entry("events", "bson failure flow mongo trail tunnel"),
          Map.entry(
              "relay",
              "bson failure flow mongo select trail tunnel capture copy ledger apply accounts"),
          Map.entry("capture", "bson failure flow mongo select trail"),
          Map.entry("copy", "bson flow mongo select capture"),
          Map.entry("fold", "bson flow"),
          Map.entry("ledger", "bson failure flow mongo"),
          Map.entry("apply", "bson failure flow mongo fold ledger"),
          Map.entry("verify", "bson failure flow mongo select capture copy ledger apply accounts"),
          Map.entry("cutover", "bson flow mongo select capture ledger"),
          Map.entry("twoway", "bson failure flow mongo select capture ledger apply"),
          Map.entry("accounts", "bson flow mongo select ledger"),
          Map.entry("check", "bson flow mongo select capture copy apply"),
          Map.entry(
              "job",
              "bson failure flow mongo select capture copy ledger apply accounts check verify"
                  + " cutover twoway trail tunnel events relay connections search time"),
          Map.entry("search", "bson failure flow mongo select trail tunnel capture copy verify"),
          Map.entry(
              "peers",
              "bson failure flow mongo select capture trail tunnel events relay ledger search"
                  + " connections time job"),
          Map.entry("divide", "bson failure flow mongo select trail capture copy ledger apply"),
          Map.entry(
              "connect",
              "bson failure flow mongo select trail capture accounts connections divide time job"),
          Map.entry("api", "failure mongo select job"),
          Map.entry("local", "bson failure mongo"),
          Map.entry("demo", "failure flow mongo select time job local"),
          Map.entry(
              "cli",
              "failure mongo select capture accounts check verify tunnel events job demo"
                  + " connections console peers flow connect time"));

  @Test
  void eachPackageImportsOnlyWhatLiesBelowIt() {
    assertThat(PRODUCT.getPackage("dev.oxbow").getSubpackages())
        .map(JavaPackage::getRelativeName)
        .containsExactlyInAnyOrderElementsOf(MAY_IMPORT.keySet());
    MAY_IMPORT.forEach((name, allowed) -> {
      String[] forbidden =
          MAY_IMPORT.keySet().stream()
              .filter(
                  other -> !other.equals(name) && !List.of(allowed.split(" ", -1)).contains(other))
              .map(other -> "dev.oxbow." + other)
              .toArray(String[]::new);
      noClasses()
          .that()
          .resideInAPackage("dev.oxbow." + name)
          .should()
          .dependOnClassesThat()
          .resideInAnyPackage(forbidden)
          .check(PRODUCT);
    });
    slices().matching("dev.oxbow.(*)").should().beFreeOfCycles().check(PRODUCT);
  }

  @Test
  void onlyOnePackageTalksToTheDriver() {
    noClasses()
        .that()
        .resideOutsideOfPackages("dev.oxbow.mongo", "dev.oxbow.demo")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("com.mongodb..")
        .check(PRODUCT);
  }

  @Test
  void theCheckerSharesNoCodeWithTheProduct() {
    noClasses()
        .should()
        .dependOnClassesThat()
        .resideOutsideOfPackages("dev.oxbow.testing", "java..", "org.bson..", "com.mongodb..")
        .check(new ClassFileImporter().importClasses(Checker.class));
  }
}
