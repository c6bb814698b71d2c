package dev.oxbow.bson;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.bson.BsonBinary;
import org.bson.BsonType;
import org.bson.io.BasicOutputBuffer;
import org.jspecify.annotations.Nullable;

/** Writes a {@link Doc}, taking over existing fields and documents byte for byte. */
public final class DocBuilder {
  private final BasicOutputBuffer out;
  private final Deque<Integer> openAt = new ArrayDeque<>();

  DocBuilder(int expectedBytes) {
    out = new BasicOutputBuffer(expectedBytes);
    open();
  }

  public DocBuilder put(String name, String value) {
    header(BsonType.STRING, name).writeString(value);
    return this;
  }

  public DocBuilder put(String name, int value) {
    header(BsonType.INT32, name).writeInt32(value);
    return this;
  }

  public DocBuilder put(String name, long value) {
    header(BsonType.INT64, name).writeInt64(value);
    return this;
  }

  public DocBuilder put(String name, boolean value) {
    header(BsonType.BOOLEAN, name).writeByte(value ? 1 : 0);
    return this;
  }

  /** Leaves the field out if there is no value, as do the other methods that take null. */
  public DocBuilder put(String name, @Nullable UUID value) {
    if (value != null) {
      var binary = new BsonBinary(value);
      header(BsonType.BINARY, name).writeInt32(binary.getData().length);
      out.writeByte(binary.getType());
      out.writeBytes(binary.getData());
    }
    return this;
  }

  public DocBuilder put(String name, @Nullable Doc value) {
    if (value != null) {
      header(BsonType.DOCUMENT, name).writeBytes(value.bytes, value.offset, value.size());
    }
    return this;
  }

  public DocBuilder put(String name, @Nullable Key value) {
    if (value != null) {
      header(BsonType.findByValue(value.typed[0]), name)
          .writeBytes(value.typed, 1, value.size() - 1);
    }
    return this;
  }

  /** Another field's value under a new name. */
  public DocBuilder put(String name, @Nullable Field value) {
    if (value != null) {
      header(value.type(), name).writeBytes(value.bytes, value.value, value.end - value.value);
    }
    return this;
  }

  public DocBuilder putNull(String name) {
    header(BsonType.NULL, name);
    return this;
  }

  public DocBuilder putTimestamp(String name, long value) {
    header(BsonType.TIMESTAMP, name).writeInt64(value);
    return this;
  }

  public DocBuilder putDocs(String name, Iterable<Doc> values) {
    return putArray(name, values, this::put);
  }

  public DocBuilder putKeys(String name, Iterable<Key> values) {
    return putArray(name, values, this::put);
  }

  public DocBuilder putLongs(String name, Iterable<Long> values) {
    return putArray(name, values, this::put);
  }

  public DocBuilder putUuids(String name, Iterable<UUID> values) {
    return putArray(name, values, this::put);
  }

  public DocBuilder putStrings(String name, Iterable<String> values) {
    return putArray(name, values, this::put);
  }

  private <T> DocBuilder putArray(String name, Iterable<T> values, BiConsumer<String, T> put) {
    header(BsonType.ARRAY, name);
    open();
    int index = 0;
    for (T value : values) {
      put.accept(Integer.toString(index++), value);
    }
    return end();
  }

  public DocBuilder add(Field field) {
    out.writeBytes(field.bytes, field.start, field.end - field.start);
    return this;
  }

  public DocBuilder addAll(Doc fields) {
    out.writeBytes(fields.bytes, fields.offset + 4, fields.size() - 5);
    return this;
  }

  /** A field with the type and name of an existing one, and a value that is already encoded. */
  public DocBuilder addLike(Field field, byte[] value) {
    out.writeBytes(field.bytes, field.start, field.value - field.start);
    out.writeBytes(value);
    return this;
  }

  /** Opens a nested document, which {@link #end} closes. */
  public DocBuilder begin(String name) {
    header(BsonType.DOCUMENT, name);
    return open();
  }

  /** Opens an empty document or array with the type and name of an existing one. */
  public DocBuilder beginLike(Field container) {
    out.writeBytes(container.bytes, container.start, container.value - container.start);
    return open();
  }

  public DocBuilder end() {
    out.writeByte(0);
    int start = openAt.pop();
    out.writeInt32(start, out.getPosition() - start);
    return this;
  }

  /** Closes whatever is still open. */
  public Doc build() {
    while (!openAt.isEmpty()) {
      end();
    }
    return Doc.wrap(out.getInternalBuffer());
  }

  private DocBuilder open() {
    openAt.push(out.getPosition());
    out.writeInt32(0);
    return this;
  }

  private BasicOutputBuffer header(BsonType type, String name) {
    out.writeByte(type.getValue());
    out.writeBytes(name.getBytes(UTF_8));
    out.writeByte(0);
    return out;
  }
}
