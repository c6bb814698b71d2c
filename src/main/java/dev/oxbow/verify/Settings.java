package dev.oxbow.verify;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Compares options and indexes by what they mean, since each version lists them its own way. */
final class Settings {
  private static final Doc USUAL =
      Doc.json(
          """
          {validator: {}, validationLevel: 'strict', validationAction: 'error', changeStreamPreAndPostImages: {enabled: false},
           capped: false, max: 0, pipeline: [], collation: {locale: 'simple'}}\
          """);
  private static final Set<String> WITHOUT_EFFECT =
      Set.of(
          "v", "ns", "background", "flags", "autoIndexId", "recordIdsReplicated", "temp", "uuid");
  private static final Set<String> FLAGS =
      Set.of("unique", "sparse", "hidden", "prepareUnique", "capped");

  /** Those that a server fills in when they are not given. */
  private static final Set<String> SERVERS_CHOICE =
      Set.of("2dsphereIndexVersion", "textIndexVersion");

  private static final int CAPPED_SIZE_STEP = 256;

  private Settings() {}

  /** By the name of each setting that differs, how it does. */
  static Map<String, String> between(Doc source, Doc target) {
    var differences = new TreeMap<String, String>();
    Stream.concat(source.names().stream(), target.names().stream())
        .filter(name ->
            !WITHOUT_EFFECT.contains(name) && (source.has(name) || !SERVERS_CHOICE.contains(name)))
        .filter(name -> !isSame(name, source, target))
        .forEach(name ->
            differences.put(
                name,
                show(source.find(name))
                    + " on the source, "
                    + show(target.find(name))
                    + " on the target"));
    return differences;
  }

  /** The setting as {@code collMod} takes it, also where the source leaves it unsaid. */
  static Doc valueOf(String name, Doc settings) {
    return Doc.builder()
        .put(name, settings.has(name) ? settings.find(name) : USUAL.find(name))
        .build();
  }

  private static boolean isSame(String name, Doc source, Doc target) {
    if (FLAGS.contains(name)) {
      return source.isTrue(name) == target.isTrue(name);
    }
    return switch (name) {
      case "size" ->
          Math.ceilDiv(source.number(name), CAPPED_SIZE_STEP)
              == Math.ceilDiv(target.number(name), CAPPED_SIZE_STEP);
      case "validator", "pipeline" -> valueOf(name, source).equals(valueOf(name, target));
      default ->
          (!name.equals("key") || source.child(name).names().equals(target.child(name).names()))
              && Fields.between(valueOf(name, source), valueOf(name, target), true).isEmpty();
    };
  }

  private static String show(@Nullable Field value) {
    return value == null ? "not set" : Fields.show(value);
  }
}
