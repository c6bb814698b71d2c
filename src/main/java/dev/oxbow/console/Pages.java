package dev.oxbow.console;

import dev.oxbow.job.Snapshot;
import gg.jte.ContentType;
import gg.jte.TemplateEngine;
import gg.jte.output.StringOutput;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Objects;

/** Renders the templates, which escape whatever they are given. */
public final class Pages {
  private static final TemplateEngine TEMPLATES =
      TemplateEngine.createPrecompiled(null, ContentType.Html, Pages.class.getClassLoader());

  private Pages() {}

  static String render(String template, Object value) {
    var out = new StringOutput();
    TEMPLATES.render(template + ".jte", value, out);
    return out.toString();
  }

  /** One file that needs nothing else. */
  public static String report(Snapshot snapshot) {
    return render("report", snapshot);
  }

  public static String asset(String name) {
    try (InputStream in = Objects.requireNonNull(Pages.class.getResourceAsStream(name))) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }
}
