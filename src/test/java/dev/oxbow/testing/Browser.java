package dev.oxbow.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.microsoft.playwright.BrowserType;
import com.microsoft.playwright.Locator;
import com.microsoft.playwright.Page;
import com.microsoft.playwright.Playwright;
import com.microsoft.playwright.options.AriaRole;
import com.microsoft.playwright.options.ColorScheme;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The Chromium on the PATH, with one page. A script's error or a request to another host fails the
 * test.
 */
public final class Browser implements AutoCloseable {
  private static final String PICTURES = System.getProperty("screenshots");

  public final Page page;
  private final Playwright playwright =
      Playwright.create(
          new Playwright.CreateOptions().setEnv(Map.of("PLAYWRIGHT_SKIP_BROWSER_DOWNLOAD", "1")));
  private final List<String> faults = new ArrayList<>();

  public Browser() {
    Path chromium =
        Stream.of(System.getenv("PATH").split(File.pathSeparator))
            .flatMap(directory ->
                Stream.of("chromium", "chromium-browser", "google-chrome")
                    .map(name -> Path.of(directory, name)))
            .filter(Files::isExecutable)
            .findFirst()
            .orElseThrow(() ->
                new AssertionError(
                    "The console's tests need Chromium on the PATH. `.ci/run` installs it."));
    page =
        playwright
            .chromium()
            .launch(
                new BrowserType.LaunchOptions()
                    .setExecutablePath(chromium)
                    .setArgs(List.of("--disable-gpu", "--disable-quic")))
            .newPage();
    page.setViewportSize(1280, 900);
    page.setDefaultTimeout(90_000);
    page.onPageError(faults::add);
    page.onRequest(request -> {
      if (!request.url().matches("(blob:)?http://127\\.0\\.0\\.1:.*|file:.*")) {
        faults.add(request.url());
      }
    });
  }

  public Locator button(String name) {
    return page.getByRole(
        AriaRole.BUTTON, new Page.GetByRoleOptions().setName(name).setExact(true));
  }

  /** Presses Tab until it has the focus. */
  public void tabTo(Locator control) {
    control.and(page.locator(":not(:disabled)")).waitFor();
    for (int presses = 0;
        !(Boolean) control.evaluate("control => control === document.activeElement");
        presses++) {
      assertThat(presses).as("presses of Tab to reach %s", control).isLessThan(100);
      page.keyboard().press("Tab");
    }
  }

  public void press(String button) {
    tabTo(button(button));
    page.keyboard().press("Enter");
  }

  public void type(String label, String text) {
    tabTo(page.getByLabel(label).filter(new Locator.FilterOptions().setVisible(true)));
    page.keyboard().press("ControlOrMeta+A");
    page.keyboard().insertText(text);
  }

  public void sees(String text) {
    page.getByText(text).filter(new Locator.FilterOptions().setVisible(true)).first().waitFor();
  }

  /** Nothing may stick out of a phone's screen. With {@code -Dscreenshots=DIR}, saves each look. */
  public void looksAt(String name) {
    for (int width : List.of(390, 1280)) {
      page.setViewportSize(width, 900);
      assertThat(page.evaluate("document.documentElement.scrollWidth <= innerWidth"))
          .as("%s fits %d pixels", name, width)
          .isEqualTo(true);
      for (ColorScheme scheme :
          PICTURES == null
              ? List.<ColorScheme>of()
              : List.of(ColorScheme.DARK, ColorScheme.LIGHT)) {
        page.emulateMedia(new Page.EmulateMediaOptions().setColorScheme(scheme));
        page.screenshot(
            new Page.ScreenshotOptions()
                .setFullPage(true)
                .setPath(
                    Path.of(
                        PICTURES,
                        "%s-%d-%s.png".formatted(name, width, scheme).toLowerCase(Locale.ROOT))));
      }
    }
  }

  @Override
  public void close() {
    playwright.close();
    assertThat(faults).isEmpty();
  }
}
