package dev.oxbow.ledger;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Identity;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a job was set up to do.
 *
 * @param from where it began, if it took over a target that was filled another way
 * @param surveyedAt the time at which the source had exactly the job's first collections
 */
public record JobRecord(
    String name,
    Identity source,
    List<String> includes,
    List<String> excludes,
    @Nullable From from,
    long surveyedAt) {
  /** The version of everything that a job stores in {@code __oxbow}. */
  public static final int FORMAT = 1;

  /** A {@code --from}. The text is kept because "2h ago" means another time on every run. */
  public record From(String text, long timestamp) {}

  static JobRecord fromDoc(Doc stored) {
    String name = stored.get("_id").asString();
    int format = stored.get("format").asInt();
    if (format != FORMAT) {
      throw new Refusal(
          "The job "
              + name
              + " on the target is stored in format "
              + format
              + ", and this Oxbow reads format "
              + FORMAT
              + ". Use a newer Oxbow.");
    }
    Doc source = stored.child("source");
    Field from = stored.find("from");
    return new JobRecord(
        name,
        new Identity(
            source.get("id").asString(), source.get("setName").asString(), source.strings("hosts")),
        stored.strings("includes"),
        stored.strings("excludes"),
        from == null
            ? null
            : new From(from.asDoc().get("text").asString(), from.asDoc().get("ts").asLong()),
        stored.get("surveyedAt").asLong());
  }

  public JobRecord excluding(List<String> patterns) {
    return new JobRecord(name, source, includes, patterns, from, surveyedAt);
  }

  DocBuilder fields() {
    DocBuilder fields =
        Doc.builder()
            .put("format", FORMAT)
            .begin("source")
            .put("id", source.id())
            .put("setName", source.setName())
            .putStrings("hosts", source.hosts())
            .end()
            .putStrings("includes", includes)
            .putStrings("excludes", excludes)
            .putTimestamp("surveyedAt", surveyedAt);
    return from == null
        ? fields
        : fields.begin("from").put("text", from.text).putTimestamp("ts", from.timestamp).end();
  }
}
