package dev.oxbow.events;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import java.util.ArrayList;
import java.util.List;

/** Says what one of the oplog's diffs does, by dotted paths, as a change stream does. */
final class UpdateDescription {
  private final DocBuilder updated = Doc.builder();
  private final List<String> removed = new ArrayList<>();
  private final List<Doc> truncated = new ArrayList<>();
  private boolean inexpressible;

  private UpdateDescription() {}

  static Doc of(Doc diff) {
    var description = new UpdateDescription();
    if (diff.has("$set") || diff.has("$unset")) {
      description.updated.addAll(diff.child("$set"));
      description.removed.addAll(diff.child("$unset").names());
    } else {
      description.add("", diff);
    }
    return Doc.builder()
        .put("updatedFields", description.updated.build())
        .putStrings("removedFields", description.removed)
        .putDocs("truncatedArrays", description.truncated)
        .put("diff", description.inexpressible ? diff : null)
        .build();
  }

  private void add(String prefix, Doc diff) {
    boolean ofArray = !diff.isEmpty() && diff.first().nameIs("a");
    for (Field section : diff) {
      if (section.nameStartsWith('s')) {
        add(pathOf(prefix, section.name().substring(1)) + ".", section.asDoc());
      } else if (ofArray && section.nameStartsWith('u')) {
        updated.put(prefix + section.name().substring(1), section);
      } else if (section.nameIs("l")) {
        truncated.add(
            Doc.builder()
                .put("field", prefix.substring(0, prefix.length() - 1))
                .put("newSize", section)
                .build());
      } else if (section.nameIs("u") || section.nameIs("i")) {
        section.asDoc().forEach(field -> updated.put(pathOf(prefix, field.name()), field));
      } else if (section.nameIs("d")) {
        section.asDoc().forEach(field -> removed.add(pathOf(prefix, field.name())));
      } else {
        inexpressible |= !section.nameIs("a");
      }
    }
  }

  private String pathOf(String prefix, String name) {
    inexpressible |= name.contains(".");
    return prefix + name;
  }
}
