package dev.oxbow.bench;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.time.Duration;
import java.util.Arrays;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;

/** A proxy on loopback with a round trip and a rate, which all its connections share. */
final class SlowLink implements AutoCloseable {
  static final long BITS_PER_SECOND = 20_000_000;

  private static final long ONE_WAY_NANOS = 100_000_000;
  private static final int CHUNK_BYTES = 16 << 10;

  private record Chunk(ByteBuffer bytes, long dueNanos) {}

  /** One direction of the wire. */
  private static final class Wire {
    long freeAtNanos;
    long firstNanos;
    long lastNanos;
    long bytesByLast;
    long bytes;

    synchronized long occupy(int size) {
      long start = Math.max(freeAtNanos, System.nanoTime());
      freeAtNanos = start + size * 8_000_000_000L / BITS_PER_SECOND;
      // From the first full chunk on, there is data to move.
      firstNanos = firstNanos == 0 && size == CHUNK_BYTES ? start : firstNanos;
      lastNanos = size == CHUNK_BYTES ? freeAtNanos : lastNanos;
      bytes += firstNanos == 0 ? 0 : size;
      bytesByLast = size == CHUNK_BYTES ? bytes : bytesByLast;
      return freeAtNanos;
    }
  }

  private final ServerSocket listener = new ServerSocket(0, 50, InetAddress.getLoopbackAddress());
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final Wire out = new Wire();
  private final Wire back = new Wire();

  SlowLink(int port) throws IOException {
    spawn(() -> {
      while (!listener.isClosed()) {
        Socket near = listener.accept();
        spawn(() -> {
          try (near;
              var far = new Socket(InetAddress.getLoopbackAddress(), port)) {
            // The handshake's own round trip.
            Thread.sleep(Duration.ofNanos(2 * ONE_WAY_NANOS));
            spawn(() -> carry(far, near, back));
            return carry(near, far, out);
          }
        });
      }
      return null;
    });
  }

  private void spawn(Callable<Void> task) {
    var _ = threads.submit(task);
  }

  private Void carry(Socket from, Socket to, Wire wire) throws Exception {
    var inFlight = new LinkedBlockingQueue<Chunk>();
    to.setTcpNoDelay(true);
    spawn(() -> {
      byte[] buffer = new byte[CHUNK_BYTES];
      try {
        for (int size; (size = from.getInputStream().read(buffer)) > 0; ) {
          long sent = wire.occupy(size);
          inFlight.add(
              new Chunk(ByteBuffer.wrap(Arrays.copyOf(buffer, size)), sent + ONE_WAY_NANOS));
          Thread.sleep(Duration.ofNanos(sent - System.nanoTime() - ONE_WAY_NANOS / 2));
        }
      } finally {
        inFlight.add(new Chunk(ByteBuffer.allocate(0), 0));
      }
      return null;
    });
    try (to) {
      for (Chunk chunk = inFlight.take(); chunk.bytes.hasRemaining(); chunk = inFlight.take()) {
        Thread.sleep(Duration.ofNanos(chunk.dueNanos - System.nanoTime()));
        Channels.newChannel(to.getOutputStream()).write(chunk.bytes);
      }
    }
    return null;
  }

  int port() {
    return listener.getLocalPort();
  }

  long megabytes() {
    return out.bytes / 1_000_000;
  }

  /** Between the first and the last bulk data. */
  double fill() {
    return out.bytesByLast * 8e9 / BITS_PER_SECOND / (out.lastNanos - out.firstNanos);
  }

  @Override
  public void close() throws IOException {
    listener.close();
    threads.shutdownNow();
  }
}
