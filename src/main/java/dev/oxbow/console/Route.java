package dev.oxbow.console;

import io.javalin.http.Context;
import java.io.IOException;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One operation of the API. The server and the OpenAPI description are both made from these.
 *
 * @param body null if it takes none
 * @param template what renders its result for the console's own pages, if anything does
 */
record Route(
    String method,
    String path,
    String summary,
    List<String> query,
    @Nullable Class<?> body,
    Class<?> result,
    @Nullable String template,
    Action action) {
  /** Returns a value of the route's result type. */
  interface Action {
    Object on(Context request) throws IOException, InterruptedException;
  }

  static Route get(String path, String summary, Class<?> result, Action action) {
    return new Route("GET", path, summary, List.of(), null, result, null, action);
  }

  static Route post(
      String path, String summary, @Nullable Class<?> body, Class<?> result, Action action) {
    return new Route("POST", path, summary, List.of(), body, result, null, action);
  }

  Route taking(String... parameters) {
    return new Route(method, path, summary, List.of(parameters), body, result, template, action);
  }

  Route shownBy(String name) {
    return new Route(method, path, summary, query, body, result, name, action);
  }
}
