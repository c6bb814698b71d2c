package dev.oxbow.fold;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.DocBuilder;
import dev.oxbow.bson.Field;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.bson.BsonType;

/**
 * Applies the oplog's {@code $v: 2} diffs to raw documents.
 *
 * <p>A document's diff has sections: {@code d} deletes fields, {@code u} updates them in place,
 * {@code i} appends them, {@code b} replaces the end of their binary data, and {@code sNAME} is the
 * diff of a field. An array's diff starts with {@code a: true}, and has {@code l} for its new
 * length, and {@code uN} and {@code sN} for its elements.
 *
 * <p>The server replays a diff on any document and makes do. Here a diff that does not fit is a
 * sign that the document is not the version that the diff was made from, so there is no result.
 */
public final class Diff {
  /** The length and the subtype. */
  private static final int BINARY_HEADER = 5;

  private static final Edit DONE = new Edit.Done();

  private sealed interface Edit {
    record Delete() implements Edit {}

    record Update(Field value) implements Edit {}

    record MoveToEnd() implements Edit {}

    record Descend(Doc diff) implements Edit {}

    record Overwrite(int offset, Field binary) implements Edit {}

    record Done() implements Edit {}
  }

  private Diff() {}

  public static Optional<Doc> apply(Doc document, List<Doc> diffs) {
    Doc result = document;
    for (Doc diff : diffs) {
      DocBuilder out = Doc.builder(result.size() + diff.size());
      boolean fits =
          (!diff.isEmpty() && diff.first().nameStartsWith('$'))
              ? Operators.apply(result, diff, out)
              : patchDocument(result, diff, out);
      if (!fits) {
        return Optional.empty();
      }
      result = out.build();
    }
    return Optional.of(result);
  }

  private static boolean patchDocument(Doc before, Doc diff, DocBuilder out) {
    Map<String, Edit> edits = HashMap.newHashMap(3);
    // Most fields are not edited, and this tells so without reading their names.
    long edited = 0;
    Doc appended = Doc.EMPTY;
    for (Field section : diff) {
      if (section.nameStartsWith('s')) {
        edited |= section.nameBit();
        edits.put(section.exactName().substring(1), new Edit.Descend(section.asDoc()));
        continue;
      }
      char kind = section.letter();
      if ("duib".indexOf(kind) < 0) {
        return false;
      }
      appended = kind == 'i' ? section.asDoc() : appended;
      for (Field field : section.asDoc()) {
        edited |= field.nameBit();
        edits.put(field.exactName(), edit(kind, field));
      }
    }
    for (Field field : before) {
      if ((edited & field.nameBit()) == 0) {
        out.add(field);
        continue;
      }
      switch (edits.replace(field.exactName(), DONE)) {
        // Of two fields with one name, a diff cannot say which it means.
        case Edit.Done _ -> {
          return false;
        }
        case null -> out.add(field);
        case Edit.Delete _, Edit.MoveToEnd _ -> {}
        case Edit.Update(Field value) -> out.add(value);
        case Edit.Overwrite part -> {
          if (!overwrite(field, part, out)) {
            return false;
          }
        }
        case Edit.Descend(Doc inner) -> {
          if (!descend(field, inner, out)) {
            return false;
          }
        }
      }
    }
    out.addAll(appended);
    for (Edit edit : edits.values()) {
      if (!(edit instanceof Edit.Done || edit instanceof Edit.MoveToEnd)) {
        return false;
      }
    }
    return true;
  }

  private static Edit edit(char section, Field field) {
    return switch (section) {
      case 'd' -> new Edit.Delete();
      case 'u' -> new Edit.Update(field);
      case 'i' -> new Edit.MoveToEnd();
      default -> new Edit.Overwrite(field.asDoc().get("o").asInt(), field.asDoc().get("d"));
    };
  }

  private static boolean overwrite(Field field, Edit.Overwrite part, DocBuilder out) {
    byte[] before = field.valueBytes();
    byte[] patch = part.binary.valueBytes();
    if (field.type() != BsonType.BINARY || BINARY_HEADER + part.offset > before.length) {
      return false;
    }
    byte[] after = Arrays.copyOf(before, part.offset + patch.length);
    System.arraycopy(
        patch, BINARY_HEADER, after, BINARY_HEADER + part.offset, patch.length - BINARY_HEADER);
    ByteBuffer.wrap(after).order(ByteOrder.LITTLE_ENDIAN).putInt(after.length - BINARY_HEADER);
    out.addLike(field, after);
    return true;
  }

  private static boolean descend(Field container, Doc diff, DocBuilder out) {
    boolean ofArray = !diff.isEmpty() && diff.first().nameIs("a");
    if (container.type() != (ofArray ? BsonType.ARRAY : BsonType.DOCUMENT)) {
      return false;
    }
    out.beginLike(container);
    boolean fits =
        ofArray
            ? patchArray(container.asDoc(), diff, out)
            : patchDocument(container.asDoc(), diff, out);
    out.end();
    return fits;
  }

  private static boolean patchArray(Doc before, Doc diff, DocBuilder out) {
    Map<Integer, Field> edits = new HashMap<>();
    int newLength = -1;
    int lastEdited = -1;
    for (Field section : diff) {
      if (section.nameIs("l")) {
        newLength = section.asInt();
      } else if (section.nameStartsWith('u') || section.nameStartsWith('s')) {
        lastEdited = Integer.parseInt(section.name().substring(1));
        edits.put(lastEdited, section);
      } else if (!section.nameIs("a")) {
        return false;
      }
    }
    Iterator<Field> elements = before.iterator();
    for (int index = 0;
        newLength >= 0 ? index < newLength : elements.hasNext() || index <= lastEdited;
        index++) {
      String name = Integer.toString(index);
      Field element = elements.hasNext() ? elements.next() : null;
      Field edit = index <= lastEdited ? edits.get(index) : null;
      // Whether the server renumbers a misnumbered array depends on how it made the update.
      if (element != null && !element.nameIs(name)) {
        return false;
      }
      if (edit == null && element == null) {
        out.putNull(name);
      } else if (edit == null && element != null) {
        out.add(element);
      } else if (edit != null && edit.nameStartsWith('u')) {
        out.put(name, edit);
      } else if (edit == null || element == null || !descend(element, edit.asDoc(), out)) {
        return false;
      }
    }
    return true;
  }
}
