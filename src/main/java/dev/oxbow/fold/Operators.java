package dev.oxbow.fold;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/**
 * Applies the {@code $set} and {@code $unset} that servers before 5.0 log for an update. They are
 * logged in the order in which they were applied, which is the order of new fields.
 */
final class Operators {
  /** What happens at one path: a new value, a removal, or something further down. */
  private static final class Edit {
    final Map<String, Edit> inside = new LinkedHashMap<>();
    @Nullable Field value;
    boolean removed;
  }

  private Operators() {}

  /** Says whether the update fits the document. */
  static boolean apply(Doc before, Doc update, DocBuilder out) {
    var root = new Edit();
    for (Field operator : update) {
      if (!operator.nameIs("$set") && !operator.nameIs("$unset")) {
        return false;
      }
      for (Field path : operator.asDoc()) {
        // Such a name would not be written back as it was.
        if (path.name().indexOf('\uFFFD') >= 0) {
          return false;
        }
        Edit edit = root;
        for (String name : path.name().split("\\.", -1)) {
          edit = edit.inside.computeIfAbsent(name, _ -> new Edit());
        }
        edit.removed = operator.nameIs("$unset");
        edit.value = edit.removed ? null : path;
      }
    }
    return patch(before, false, root, out);
  }

  private static boolean patch(Doc before, boolean array, Edit edits, DocBuilder out) {
    var met = new HashSet<String>();
    int length = 0;
    for (Field field : before) {
      String name = field.name();
      Edit edit = edits.inside.get(name);
      if ((array && !name.equals(Integer.toString(length++))) || (edit != null && !met.add(name))) {
        return false;
      }
      if (edit == null) {
        out.add(field);
      } else if (edit.value != null) {
        out.put(name, edit.value);
      } else if (edit.removed) {
        if (array) {
          out.putNull(name);
        }
      } else if (field.isContainer()
          && patch(field.asDoc(), field.type() == BsonType.ARRAY, edit, out.beginLike(field))) {
        out.end();
      } else {
        return false;
      }
    }
    List<String> added =
        edits.inside.keySet().stream().filter(name -> !met.contains(name)).toList();
    return array
        ? extend(length, added, edits, out)
        : added.stream().allMatch(name -> create(name, edits, out));
  }

  private static boolean extend(int length, List<String> added, Edit edits, DocBuilder out) {
    if (!added.stream().allMatch(name -> name.matches("0|[1-9]\\d{0,6}"))) {
      return false;
    }
    int last = added.stream().mapToInt(Integer::parseInt).max().orElse(-1);
    for (int index = length; index <= last; index++) {
      String name = Integer.toString(index);
      if (!edits.inside.containsKey(name)) {
        out.putNull(name);
      } else if (!create(name, edits, out)) {
        return false;
      }
    }
    return true;
  }

  private static boolean create(String name, Edit parent, DocBuilder out) {
    Edit edit = Objects.requireNonNull(parent.inside.get(name));
    if (edit.value != null || edit.removed) {
      out.put(name, edit.value);
      return !edit.removed;
    }
    boolean fits = patch(Doc.EMPTY, false, edit, out.begin(name));
    out.end();
    return fits;
  }
}
