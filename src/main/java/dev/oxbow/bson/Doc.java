package dev.oxbow.bson;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Base64;
import java.util.Iterator;
import java.util.List;
import java.util.NoSuchElementException;
import java.util.Set;
import org.bson.BsonDocument;
import org.bson.BsonType;
import org.bson.RawBsonDocument;
import org.bson.codecs.BsonDocumentCodec;
import org.bson.json.JsonMode;
import org.bson.json.JsonWriterSettings;
import org.jspecify.annotations.Nullable;

/**
 * A BSON document or array as an immutable slice of bytes. The driver's own raw document decodes
 * names and compares by value, which loses invalid UTF-8, duplicate fields and field order.
 */
public final class Doc implements Iterable<Field> {
  /** The largest document that a server stores, and about the most that one reply holds. */
  public static final int MAX_BYTES = 16 << 20;

  static final VarHandle INT =
      MethodHandles.byteArrayViewVarHandle(int[].class, ByteOrder.LITTLE_ENDIAN);

  static final VarHandle LONG =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  public static final Doc EMPTY = builder().build();

  final byte[] bytes;
  final int offset;

  Doc(byte[] bytes, int offset) {
    this.bytes = bytes;
    this.offset = offset;
  }

  public static Doc wrap(byte[] bytes) {
    return new Doc(bytes, 0);
  }

  public static Doc of(BsonDocument document) {
    var raw =
        document instanceof RawBsonDocument already
            ? already
            : new RawBsonDocument(document, new BsonDocumentCodec());
    ByteBuffer buffer = raw.getByteBuffer().asNIO();
    @SuppressWarnings("ByteBufferBackingArray") // The offset is taken into account.
    byte[] backing = buffer.array();
    return new Doc(backing, buffer.arrayOffset() + buffer.position());
  }

  /** For constants only: nothing that a user or a server supplied may be spliced into the text. */
  public static Doc json(String constant) {
    return of(RawBsonDocument.parse(constant));
  }

  public static DocBuilder builder() {
    return new DocBuilder(256);
  }

  public static DocBuilder builder(int expectedBytes) {
    return new DocBuilder(expectedBytes);
  }

  static int intAt(byte[] bytes, int offset) {
    return (int) INT.get(bytes, offset);
  }

  static long longAt(byte[] bytes, int offset) {
    return (long) LONG.get(bytes, offset);
  }

  public int size() {
    return intAt(bytes, offset);
  }

  public boolean isEmpty() {
    return bytes[offset + 4] == 0;
  }

  public Field first() {
    return iterator().next();
  }

  public @Nullable Field find(String name) {
    for (int at = offset + 4; bytes[at] != 0; ) {
      var field = new Field(bytes, at);
      if (field.nameIs(name)) {
        // Another one, as those that are passed over are then never allocated.
        return new Field(bytes, at);
      }
      at = field.end;
    }
    return null;
  }

  public Field get(String name) {
    Field field = find(name);
    if (field == null) {
      throw new NoSuchElementException("no field named " + name);
    }
    return field;
  }

  public boolean has(String name) {
    return find(name) != null;
  }

  public boolean isTrue(String name) {
    Field field = find(name);
    return field != null && field.isTrue();
  }

  /** The document or array under this name, or an empty one. */
  public Doc child(String name) {
    Field field = find(name);
    return field != null && field.isContainer() ? field.asDoc() : EMPTY;
  }

  /** The field at a dotted path, which looks through no array. */
  public @Nullable Field at(String path) {
    int dot = path.indexOf('.');
    return dot < 0 ? find(path) : child(path.substring(0, dot)).at(path.substring(dot + 1));
  }

  /** The number under this name, or zero. */
  public long number(String name) {
    Field field = find(name);
    return field != null && field.isNumber() ? field.asLong() : 0;
  }

  /** The string under this name, or an empty one. */
  public String text(String name) {
    Field field = find(name);
    return field != null && field.type() == BsonType.STRING ? field.asString() : "";
  }

  public List<String> names() {
    var names = new ArrayList<String>();
    forEach(field -> names.add(field.name()));
    return names;
  }

  /** The documents of the array under this name, if there is one. */
  public List<Doc> docs(String name) {
    var docs = new ArrayList<Doc>();
    for (Field element : child(name)) {
      docs.add(element.asDoc());
    }
    return docs;
  }

  public List<String> strings(String name) {
    var strings = new ArrayList<String>();
    for (Field element : child(name)) {
      strings.add(element.asString());
    }
    return strings;
  }

  public Key id() {
    return get("_id").asKey();
  }

  /** A builder that starts with every field of this document but the named ones. */
  public DocBuilder without(String... names) {
    Set<String> dropped = Set.of(names);
    DocBuilder rest = builder(size() + 64);
    for (Field field : this) {
      if (!dropped.contains(field.name())) {
        rest.add(field);
      }
    }
    return rest;
  }

  /**
   * The same document on bytes of its own, so that keeping it does not keep a whole reply in
   * memory.
   */
  public Doc detach() {
    return wrap(toByteArray());
  }

  /** Its own bytes, which must not be changed. */
  public ByteBuffer asBuffer() {
    return ByteBuffer.wrap(bytes, offset, size());
  }

  public byte[] toByteArray() {
    return Arrays.copyOfRange(bytes, offset, offset + size());
  }

  /**
   * For storing it inside another document: servers before 5.0 refuse names with a dot or a dollar.
   */
  public String toBase64() {
    return Base64.getEncoder().encodeToString(toByteArray());
  }

  public static Doc fromBase64(String text) {
    return wrap(Base64.getDecoder().decode(text));
  }

  /** Canonical Extended JSON, which keeps every type. */
  public String toExactJson() {
    return toBson().toJson(JsonWriterSettings.builder().outputMode(JsonMode.EXTENDED).build());
  }

  public RawBsonDocument toBson() {
    return new RawBsonDocument(bytes, offset, size());
  }

  @Override
  public Iterator<Field> iterator() {
    return new Iterator<>() {
      private int next = offset + 4;

      @Override
      public boolean hasNext() {
        return bytes[next] != 0;
      }

      @Override
      public Field next() {
        if (!hasNext()) {
          throw new NoSuchElementException();
        }
        var field = new Field(bytes, next);
        next = field.end;
        return field;
      }
    };
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Doc doc
        && Arrays.equals(
            bytes, offset, offset + size(), doc.bytes, doc.offset, doc.offset + doc.size());
  }

  @Override
  public int hashCode() {
    return asBuffer().hashCode();
  }

  @Override
  public String toString() {
    return toBson().toJson();
  }
}
