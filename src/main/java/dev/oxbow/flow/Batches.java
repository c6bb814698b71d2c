package dev.oxbow.flow;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;

/** Gathers items into batches that fit one command. An item over the size limit travels alone. */
public final class Batches<T> {
  public static final int MAX_ITEMS = 1000;
  public static final int MAX_BYTES = 4 << 20;

  private final ToIntFunction<T> size;
  private final Consumer<List<T>> receiver;
  private List<T> batch = new ArrayList<>();
  private long bytes;

  public Batches(ToIntFunction<T> size, Consumer<List<T>> receiver) {
    this.size = size;
    this.receiver = receiver;
  }

  public static <T> List<List<T>> split(Iterable<T> items, ToIntFunction<T> size) {
    var all = new ArrayList<List<T>>();
    var batches = new Batches<T>(size, all::add);
    items.forEach(batches::add);
    batches.flush();
    return all;
  }

  public void add(T item) {
    int itemBytes = size.applyAsInt(item);
    if (bytes + itemBytes > MAX_BYTES) {
      flush();
    }
    batch.add(item);
    bytes += itemBytes;
    if (batch.size() == MAX_ITEMS || bytes >= MAX_BYTES) {
      flush();
    }
  }

  public void flush() {
    if (!batch.isEmpty()) {
      List<T> full = batch;
      batch = new ArrayList<>();
      bytes = 0;
      receiver.accept(full);
    }
  }
}
