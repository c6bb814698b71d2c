package dev.oxbow.flow;

import dev.oxbow.bson.Doc;
import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.UUID;
import java.util.function.Consumer;

/** Documents set aside in a nameless file, for when they may not fit the heap. */
public final class Spill implements AutoCloseable {
  private final FileChannel file;
  private final DataOutputStream out;
  private int documents;

  public Spill(Path directory) throws IOException {
    file =
        FileChannel.open(
            directory.resolve("spill-" + UUID.randomUUID()),
            StandardOpenOption.CREATE_NEW,
            StandardOpenOption.READ,
            StandardOpenOption.WRITE,
            StandardOpenOption.DELETE_ON_CLOSE);
    out = new DataOutputStream(new BufferedOutputStream(Channels.newOutputStream(file)));
  }

  public void add(Doc document) {
    try {
      out.writeInt(document.size());
      out.write(document.toByteArray());
      documents++;
    } catch (IOException failed) {
      throw new UncheckedIOException(failed);
    }
  }

  public void forEach(Consumer<Doc> action) throws IOException {
    out.flush();
    var in =
        new DataInputStream(new BufferedInputStream(Channels.newInputStream(file.position(0))));
    for (int i = 0; i < documents; i++) {
      byte[] bytes = new byte[in.readInt()];
      in.readFully(bytes);
      action.accept(Doc.wrap(bytes));
    }
  }

  @Override
  public void close() throws IOException {
    file.close();
  }
}
