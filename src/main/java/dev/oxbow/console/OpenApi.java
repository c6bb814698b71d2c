package dev.oxbow.console;

import java.lang.reflect.ParameterizedType;
import java.lang.reflect.RecordComponent;
import java.lang.reflect.Type;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Describes the API in OpenAPI 3.1, from its routes and their records, so that it cannot fall
 * behind them.
 */
final class OpenApi {
  private final Map<String, Object> schemas = new TreeMap<>();

  private OpenApi() {}

  static Map<String, Object> describe(List<Route> routes) {
    var description = new OpenApi();
    var paths = new LinkedHashMap<String, Map<String, Object>>();
    routes.forEach(route ->
        paths
            .computeIfAbsent(route.path(), _ -> new TreeMap<>())
            .put(route.method().toLowerCase(Locale.ROOT), description.operation(route)));
    return Map.of(
        "openapi",
        "3.1.0",
        "info",
        Map.of("title", "Oxbow", "version", "1"),
        "security",
        List.of(Map.of("token", List.of())),
        "paths",
        paths,
        "components",
        Map.of(
            "securitySchemes",
            Map.of("token", Map.of("type", "http", "scheme", "bearer")),
            "schemas",
            description.schemas));
  }

  private Map<String, Object> operation(Route route) {
    Map<String, String> text = Map.of("type", "string");
    var operation =
        new TreeMap<String, Object>(
            Map.of(
                "summary",
                route.summary(),
                "parameters",
                Stream.concat(
                        Stream.of("name")
                            .filter(_ -> route.path().contains("{name}"))
                            .map(name ->
                                Map.of(
                                    "name", name, "in", "path", "required", true, "schema", text)),
                        route.query().stream()
                            .map(name -> Map.of("name", name, "in", "query", "schema", text)))
                    .toList(),
                "responses",
                Map.of(
                    "200",
                    content("Done", route.result()),
                    "default",
                    content("Refused or failed", Messages.Problem.class))));
    Class<?> body = route.body();
    if (body != null) {
      operation.put("requestBody", content("What is left out takes its default", body));
    }
    return operation;
  }

  private Map<String, Object> content(String description, Class<?> type) {
    return Map.of(
        "description",
        description,
        "content",
        Map.of(
            type == String.class ? "text/html" : "application/json",
            Map.of("schema", schemaOf(type))));
  }

  private Map<String, Object> schemaOf(Type type) {
    if (type instanceof ParameterizedType list) {
      return Map.of("type", "array", "items", schemaOf(list.getActualTypeArguments()[0]));
    }
    var plain = (Class<?>) type;
    if (plain.isEnum()) {
      return Map.of("type", "string", "enum", List.of(plain.getEnumConstants()));
    }
    if (!plain.isRecord()) {
      return Map.of(
          "type",
          switch (plain.getSimpleName().toLowerCase(Locale.ROOT)) {
            case "boolean" -> "boolean";
            case "int", "long" -> "integer";
            case "double" -> "number";
            default -> "string";
          });
    }
    String name = plain.getName().replaceAll(".*\\.|Messages\\$|\\$", "");
    var properties = new LinkedHashMap<String, Object>();
    for (RecordComponent part : plain.getRecordComponents()) {
      Map<String, Object> schema = schemaOf(part.getGenericType());
      properties.put(
          part.getName(),
          part.getAnnotatedType().isAnnotationPresent(Nullable.class)
              ? Map.of("anyOf", List.of(schema, Map.of("type", "null")))
              : schema);
    }
    schemas.put(name, Map.of("type", "object", "properties", properties));
    return Map.of("$ref", "#/components/schemas/" + name);
  }
}
