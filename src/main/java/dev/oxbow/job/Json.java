package dev.oxbow.job;

import dev.oxbow.failure.Refusal;
import java.nio.file.Path;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The JSON of a job's files and of {@code --json}. */
public final class Json {
  private static final JsonMapper MAPPER = JsonMapper.builder().build();

  private Json() {}

  public static String pretty(Object value) {
    return MAPPER.writerWithDefaultPrettyPrinter().writeValueAsString(value);
  }

  static String compact(Object value) {
    return MAPPER.writeValueAsString(value);
  }

  static <T> T read(Path file, Class<T> type, int format) {
    try {
      JsonNode stored = MAPPER.readTree(file);
      if (stored.required("format").asInt() > format) {
        throw new Refusal(file + " was written by a newer Oxbow. Use that one.");
      }
      return MAPPER.treeToValue(stored, type);
    } catch (JacksonException _) {
      throw new Refusal(
          file
              + " is damaged. Delete it and run the job's sync command again; "
              + "the job's progress is kept on the target.");
    }
  }
}
