package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.trail.Frame;
import io.grpc.Metadata;
import io.grpc.Server;
import io.grpc.ServerCall;
import io.grpc.ServerServiceDefinition;
import io.grpc.Status;
import io.grpc.netty.shaded.io.grpc.netty.NettyServerBuilder;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.UUID;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Listens for one sender. Each of its streams waits with a frame until that one's turn, which
 * bounds the memory.
 */
final class GrpcInlet implements Inlet {
  private static final int MOST_STREAMS_PER_CONNECTION = 4;

  private final GrpcTerms terms;
  private final ExecutorService threads = Executors.newVirtualThreadPerTaskExecutor();
  private final Server server;
  private final List<Call> calls = new ArrayList<>();
  private @Nullable String trail;
  private @Nullable Frame ready;
  private long wanted;
  private long applied;
  private long caughtUpAt = -1;

  GrpcInlet(GrpcTerms terms, @Nullable UUID trail, long first) {
    this.terms = terms;
    this.trail = trail == null ? null : trail.toString();
    wanted = first;
    applied = first - 1;
    var service =
        ServerServiceDefinition.builder(GrpcTerms.SERVICE)
            .addMethod(GrpcTerms.CARRY, this::admit)
            .build();
    try {
      server =
          NettyServerBuilder.forAddress(
                  new InetSocketAddress(terms.host, terms.port), terms.serverCredentials())
              .executor(threads)
              .addService(service)
              .maxInboundMessageSize(2 * Frame.MOST_BYTES)
              .maxConcurrentCallsPerConnection(MOST_STREAMS_PER_CONNECTION)
              .permitKeepAliveTime(10, TimeUnit.SECONDS)
              .build()
              .start();
    } catch (IOException failed) {
      throw new Refusal(
          "Oxbow cannot listen on "
              + terms.address
              + " ("
              + Objects.requireNonNullElse(failed.getCause(), failed).getMessage()
              + "). Give --source an address of this machine, and a free port.");
    }
  }

  private ServerCall.Listener<byte[]> admit(ServerCall<byte[], byte[]> call, Metadata headers) {
    String given = Objects.requireNonNullElse(headers.get(GrpcTerms.AUTHORIZATION), "");
    if (terms.token != null
        && !MessageDigest.isEqual(
            given.getBytes(StandardCharsets.UTF_8),
            ("Bearer " + terms.token).getBytes(StandardCharsets.UTF_8))) {
      call.close(
          Status.UNAUTHENTICATED.withDescription(
              "the token is wrong. Set "
                  + GrpcTerms.TOKEN_VARIABLE
                  + " to the same secret at both ends."),
          new Metadata());
      return new ServerCall.Listener<>() {};
    }
    call.sendHeaders(new Metadata());
    call.request(1);
    return new Call(call);
  }

  /** One stream. All that it does is under the inlet's lock. */
  private final class Call extends ServerCall.Listener<byte[]> {
    private final ServerCall<byte[], byte[]> call;
    private String hello = "";
    private boolean ended;

    Call(ServerCall<byte[], byte[]> call) {
      this.call = call;
    }

    @Override
    public void onMessage(byte[] message) {
      try {
        Frame frame =
            hello.isEmpty() || message.length < Frame.HEADER_BYTES
                ? null
                : Frame.parse(message, terms.address.toString());
        synchronized (GrpcInlet.this) {
          if (hello.isEmpty()) {
            greet(new String(message, StandardCharsets.US_ASCII));
          } else if (frame != null) {
            offer(frame);
          } else {
            caughtUpAt = GrpcTerms.numberIn(message);
          }
        }
        call.request(1);
      } catch (InterruptedException | RuntimeException failed) {
        synchronized (GrpcInlet.this) {
          end(Status.ABORTED.withDescription(failed.getMessage()));
        }
      }
    }

    private void greet(String text) {
      if (trail != null && !text.startsWith((char) GrpcTerms.HELLO + trail)) {
        end(
            Status.FAILED_PRECONDITION.withDescription(
                "its job follows another trail. Give this one a receiver with a --name of its own,"
                    + " or `oxbow reset` that job."));
        return;
      }
      // The streams of an earlier connection may never end by themselves.
      List.copyOf(calls).stream()
          .filter(other -> !other.hello.equals(text))
          .forEach(other ->
              other.end(Status.ABORTED.withDescription("another connection has taken over")));
      hello = text;
      calls.add(this);
      tell(GrpcTerms.APPLIED, applied);
      tell(GrpcTerms.WANT, wanted);
    }

    private void offer(Frame frame) throws InterruptedException {
      while (!ended && (ready != null || frame.number() > wanted)) {
        GrpcInlet.this.wait();
      }
      if (!ended && frame.number() == wanted) {
        ready = frame;
        wanted++;
        GrpcInlet.this.notifyAll();
      }
    }

    void tell(byte type, long number) {
      if (!call.isCancelled()) {
        call.sendMessage(GrpcTerms.message(type, number));
      }
    }

    void end(Status status) {
      if (!ended) {
        call.close(status, new Metadata());
      }
      ended = true;
      calls.remove(this);
      GrpcInlet.this.notifyAll();
    }
  }

  @Override
  public synchronized Optional<Frame> next(Duration patience) throws InterruptedException {
    if (ready == null) {
      TimeUnit.NANOSECONDS.timedWait(this, patience.toNanos());
    }
    Optional<Frame> frame = Optional.ofNullable(ready);
    ready = null;
    notifyAll();
    return frame;
  }

  @Override
  public synchronized boolean isDrained() {
    return ready == null && caughtUpAt == wanted - 1;
  }

  @Override
  public synchronized void acknowledge(long frame) {
    if (frame > applied) {
      applied = frame;
      calls.forEach(call -> call.tell(GrpcTerms.APPLIED, frame));
    }
  }

  /** The last acknowledgement gets time to leave. */
  @Override
  public void close() {
    synchronized (this) {
      List.copyOf(calls).forEach(call -> call.end(Status.OK));
    }
    try {
      server.shutdown().awaitTermination(2, TimeUnit.SECONDS);
    } catch (InterruptedException _) {
      Thread.currentThread().interrupt();
    }
    server.shutdownNow();
    threads.shutdownNow();
  }
}
