package dev.oxbow.scenario;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.microsoft.playwright.Locator;
import com.mongodb.client.MongoClient;
import com.mongodb.client.MongoClients;
import com.mongodb.client.MongoDatabase;
import dev.oxbow.testing.Browser;
import dev.oxbow.testing.Checker;
import dev.oxbow.testing.ConsoleClient;
import dev.oxbow.testing.Oxbow;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;
import org.bson.Document;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** A whole migration in Chromium, by keyboard alone. */
class ConsoleIT extends Scenario {
  private static final String MARKUP = "<img src=x onerror=alert(1)>";

  private final Path server = oxbow.home.resolve("new server");

  /** A provisioned server outlives its job. */
  @Override
  @AfterEach
  void cleanUp() throws IOException {
    if (Files.exists(server.resolve("mongod.pid"))) {
      ProcessHandle.of(Long.parseLong(Files.readString(server.resolve("mongod.pid")).strip()))
          .ifPresent(ProcessHandle::destroyForcibly);
    }
    super.cleanUp();
  }

  @Test
  void fromAConnectionStringToFinalize() throws Exception {
    fill(source("orders"), 6000, 200);
    source("orders").createIndex(json("{u: 1}"));
    fill(source("customers"), 300, 200);
    fill(source("scratch"), 3, 1);
    fill(source(MARKUP), 2, 1);
    Oxbow.Running serving = oxbow.start(List.of("serve", "--console", "127.0.0.1:0"));
    ConsoleClient console = ConsoleClient.of(serving);
    try (var browser = new Browser()) {
      browser.page.navigate(console.address());
      browser.sees("needs the console's token");
      browser.page.navigate(console.link());
      setUp(browser);
      assertThat(browser.page.url()).doesNotContain(console.token());
      watchTheCopy(browser);
      String uri = Files.readString(server.resolve("connection")).strip();
      String password = URI.create(uri).getUserInfo().replace("owner:", "");
      try (MongoClient provisioned = MongoClients.create(uri);
          MongoClient anonymous = MongoClients.create(uri.replaceFirst("//.*@", "//"))) {
        assertThatThrownBy(() -> anonymous.getDatabase(db).getCollection("orders").countDocuments())
            .hasMessageContaining("requires authentication");
        MongoDatabase moved = provisioned.getDatabase(db);
        findAndRepair(browser, moved);

        browser.press("Finalize");
        browser.press("Finalize now");
        browser.press("Close");
        browser.sees("Switch your applications to");
        browser.sees(uri.replace(password, "***"));
        browser.looksAt("finalized");
        assertThat(browser.page.content()).doesNotContain(password);

        Path report = oxbow.home.resolve("report.html");
        browser.page.waitForDownload(() -> browser.press("Download report")).saveAs(report);

        browser.press("Reverse");
        assertThat(
                browser
                    .page
                    .waitForResponse("**/cutover", () -> browser.press("Reverse the job"))
                    .status())
            .isEqualTo(200);
        moved.getCollection("orders").insertOne(new Document("_id", "after the switch"));
        await(serving, () -> source("orders").countDocuments() == 6001);
        browser.press("Stop");
        browser.press("Stop the job");
        browser.sees("Stopped");
        browser.page.navigate(console.address());
        browser.sees("Jobs");
        browser.looksAt("jobs");
        serving.process().destroy();
        assertThat(serving.await().exits(0).output()).doesNotContain(password);
        assertThat(moved.listCollectionNames())
            .containsExactlyInAnyOrder("orders", "customers", MARKUP);
        source("scratch").drop();
        assertThat(Checker.differences(source(), moved)).isEmpty();

        browser.page.navigate(report.toUri().toString());
        browser.sees("Finalized");
        browser.sees(MARKUP);
        browser.looksAt("report");
        assertThat(report).content().doesNotContain(password, MARKUP);
      }
    }
  }

  private void setUp(Browser browser) {
    browser.type("Source connection string", "mongo://nowhere");
    browser.press("Connect");
    browser.sees("mongodb://");
    browser.looksAt("source");
    browser.type("Source connection string", from.uri());
    browser.press("Connect");
    browser.sees("Replica set of 1");
    browser.sees("wiredTiger");
    for (Locator other :
        browser.page.locator("[data-database]:not([data-database='" + db + "'])").all()) {
      toggle(browser, other);
    }
    Locator scratch =
        browser.page.locator("[data-database='" + db + "'] + details [data-collection=scratch]");
    if (!scratch.isVisible()) {
      toggle(browser, browser.page.locator("[data-database='" + db + "'] + details summary"));
    }
    toggle(browser, scratch);
    browser.looksAt("tree");
    browser.press("Continue");

    browser.type("Target connection string", from.uri());
    browser.press("Run the checks");
    browser.sees("cannot start");
    assertThat(browser.button("Start migration").isDisabled()).isTrue();
    browser.looksAt("refused");
    browser.press("Back");
    browser.tabTo(browser.page.getByLabel("A deployment that I have"));
    browser.page.keyboard().press("ArrowRight");
    browser.type("Directory", server.toString());
    toggle(browser, browser.page.getByText("More options"));
    browser.type("Limit on reading the source", "100");
    browser.looksAt("target");
    browser.press("Run the checks");
    browser.sees("The checks have passed");
    browser.sees("--exclude " + db + ".scratch");
    browser.looksAt("review");
    browser.press("Start migration");
  }

  private static void toggle(Browser browser, Locator control) {
    browser.tabTo(control);
    browser.page.keyboard().press("Space");
  }

  private void watchTheCopy(Browser browser) {
    browser.sees("Not ready to finalize");
    assertThat(browser.button("Finalize").isDisabled()).isTrue();
    browser.sees(" left");
    browser.looksAt("copying");
    browser.press(db + ".orders");
    browser.sees("the start");
    browser.looksAt("ranges");
    browser.press("Close");
    browser.press("Pause");
    browser.sees("Paused");
    browser.press("Resume");
    browser.press("Rate: 100");
    browser.type("The most to read", "");
    browser.page.keyboard().press("Delete");
    browser.press("Save");
    browser.sees("it is verified");
    insert(source("customers"), "{_id: 'a'}", "{_id: 'b'}", "{_id: 'c'}");
    update("customers", 1, "{$inc: {n: 1}}");
    source("customers").deleteMany(json("{_id: {$in: [2, 3]}}"));
    browser.type("Search collections", "CUSTOM");
    browser.sees("1–1 of 1");
    browser
        .page
        .locator("#collections tbody tr")
        .filter(
            new Locator.FilterOptions()
                .setHasText(Pattern.compile("301\\s+301\\s+\\S+ kB\\s+3\\s+1\\s+2\\s+none")))
        .waitFor();
    browser.type("Search collections", db);
    browser.sees(MARKUP);
    browser.looksAt("ready");
  }

  private static void findAndRepair(Browser browser, MongoDatabase moved) {
    moved.getCollection("orders").updateOne(id(7), json("{$set: {pad: '" + MARKUP + "'}}"));
    browser.press("Verify now");
    browser.sees("1 difference");
    assertThat(browser.page.getByLabel("Differences").innerText()).contains("orders", "7", "pad");
    assertThat(browser.button("Finalize").isDisabled()).isTrue();
    browser.looksAt("different");
    browser.press("Repair");
    browser.press("Repair the target");
    browser.sees("it is verified");
    assertThat(browser.page.locator("main img").count()).isZero();
  }
}
