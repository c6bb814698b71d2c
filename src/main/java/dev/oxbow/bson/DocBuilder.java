package dev.oxbow.bson;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.util.Arrays;
import java.util.UUID;
import java.util.function.BiConsumer;
import org.bson.BsonBinarySubType;
import org.bson.BsonType;
import org.jspecify.annotations.Nullable;

/** Writes a {@link Doc}, taking over existing fields and documents byte for byte. */
public final class DocBuilder {
  private byte[] bytes;
  private int length;

  /**
   * The innermost open document, or -1. Until it ends, the room for its size holds the one around
   * it.
   */
  private int openAt = -1;

  DocBuilder(int expectedBytes) {
    bytes = new byte[expectedBytes];
    open();
  }

  public DocBuilder put(String name, String value) {
    byte[] text = value.getBytes(UTF_8);
    return header(BsonType.STRING, name).writeInt(text.length + 1).write(text).writeByte(0);
  }

  public DocBuilder put(String name, int value) {
    header(BsonType.INT32, name).writeInt(value);
    return this;
  }

  public DocBuilder put(String name, long value) {
    header(BsonType.INT64, name).writeLong(value);
    return this;
  }

  public DocBuilder put(String name, boolean value) {
    header(BsonType.BOOLEAN, name).writeByte(value ? 1 : 0);
    return this;
  }

  /** Leaves the field out if there is no value, as do the other methods that take null. */
  public DocBuilder put(String name, @Nullable UUID value) {
    if (value != null) {
      header(BsonType.BINARY, name)
          .writeInt(2 * Long.BYTES)
          .writeByte(BsonBinarySubType.UUID_STANDARD.getValue())
          .writeLong(Long.reverseBytes(value.getMostSignificantBits()))
          .writeLong(Long.reverseBytes(value.getLeastSignificantBits()));
    }
    return this;
  }

  public DocBuilder put(String name, @Nullable Doc value) {
    if (value != null) {
      header(BsonType.DOCUMENT, name).write(value.bytes, value.offset, value.size());
    }
    return this;
  }

  public DocBuilder put(String name, @Nullable Key value) {
    if (value != null) {
      header(BsonType.findByValue(value.typed[0]), name).write(value.typed, 1, value.size() - 1);
    }
    return this;
  }

  /** Another field's value under a new name. */
  public DocBuilder put(String name, @Nullable Field value) {
    if (value != null) {
      header(value.type(), name).write(value.bytes, value.value, value.end - value.value);
    }
    return this;
  }

  public DocBuilder putNull(String name) {
    header(BsonType.NULL, name);
    return this;
  }

  public DocBuilder putTimestamp(String name, long value) {
    header(BsonType.TIMESTAMP, name).writeLong(value);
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
    write(field.bytes, field.start, field.end - field.start);
    return this;
  }

  public DocBuilder addAll(Doc fields) {
    write(fields.bytes, fields.offset + 4, fields.size() - 5);
    return this;
  }

  /** A field with the type and name of an existing one, and a value that is already encoded. */
  public DocBuilder addLike(Field field, byte[] value) {
    write(field.bytes, field.start, field.value - field.start);
    write(value);
    return this;
  }

  /** Opens a nested document, which {@link #end} closes. */
  public DocBuilder begin(String name) {
    header(BsonType.DOCUMENT, name);
    return open();
  }

  /** Opens an empty document or array with the type and name of an existing one. */
  public DocBuilder beginLike(Field container) {
    write(container.bytes, container.start, container.value - container.start);
    return open();
  }

  public DocBuilder end() {
    writeByte(0);
    int start = openAt;
    openAt = Doc.intAt(bytes, start);
    Doc.INT.set(bytes, start, length - start);
    return this;
  }

  /** Closes whatever is still open. */
  public Doc build() {
    while (openAt >= 0) {
      end();
    }
    return Doc.wrap(bytes);
  }

  private DocBuilder open() {
    int around = openAt;
    openAt = length;
    return writeInt(around);
  }

  private DocBuilder header(BsonType type, String name) {
    int at = grow(name.length() + 2);
    bytes[at] = (byte) type.getValue();
    // Names are nearly always ASCII, and those need no array of their own.
    for (int i = 0; i < name.length(); i++) {
      if (name.charAt(i) > Byte.MAX_VALUE) {
        length = at + 1;
        return write(name.getBytes(UTF_8)).writeByte(0);
      }
      bytes[at + 1 + i] = (byte) name.charAt(i);
    }
    bytes[length - 1] = 0;
    return this;
  }

  /** Returns where so many more bytes go. */
  private int grow(int more) {
    if (more > bytes.length - length) {
      bytes = Arrays.copyOf(bytes, Math.max(length + more, 2 * bytes.length));
    }
    length += more;
    return length - more;
  }

  private DocBuilder writeByte(int value) {
    int at = grow(1);
    bytes[at] = (byte) value;
    return this;
  }

  private DocBuilder writeInt(int value) {
    int at = grow(Integer.BYTES);
    Doc.INT.set(bytes, at, value);
    return this;
  }

  private DocBuilder writeLong(long value) {
    int at = grow(Long.BYTES);
    Doc.LONG.set(bytes, at, value);
    return this;
  }

  private DocBuilder write(byte[] all) {
    return write(all, 0, all.length);
  }

  private DocBuilder write(byte[] from, int offset, int count) {
    int at = grow(count);
    System.arraycopy(from, offset, bytes, at, count);
    return this;
  }
}
