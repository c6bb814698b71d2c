package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.failure.Setback;
import dev.oxbow.trail.Frame;
import io.grpc.CallOptions;
import io.grpc.Grpc;
import io.grpc.ManagedChannel;
import io.grpc.Metadata;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.ClientCalls;
import io.grpc.stub.ClientResponseObserver;
import io.grpc.stub.MetadataUtils;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.UUID;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;

/**
 * Deals frames to several connections in turn, so that one TCP window is not the limit of a long
 * link.
 */
final class GrpcOutlet implements Outlet {
  private static final int STREAMS = 4;
  private static final Duration ANSWER_WITHIN = Duration.ofSeconds(30);

  private final GrpcTerms terms;
  private final List<ManagedChannel> channels = new ArrayList<>();
  private final List<ClientCallStreamObserver<byte[]>> streams = new ArrayList<>();
  private @Nullable Status failure;
  private long wanted;
  private long applied;
  private long sent;
  private long toldCaughtUp = -1;

  GrpcOutlet(GrpcTerms terms) {
    this.terms = terms;
  }

  @Override
  public long open(UUID trail, long acknowledged) throws InterruptedException {
    var headers = new Metadata();
    if (terms.token != null) {
      headers.put(GrpcTerms.AUTHORIZATION, "Bearer " + terms.token);
    }
    byte[] hello = GrpcTerms.hello(trail, UUID.randomUUID());
    while (channels.size() < STREAMS) {
      channels.add(
          Grpc.newChannelBuilderForAddress(terms.host, terms.port, terms.channelCredentials())
              .keepAliveTime(20, TimeUnit.SECONDS)
              .intercept(MetadataUtils.newAttachHeadersInterceptor(headers))
              .build());
      ClientCalls.asyncBidiStreamingCall(
              channels.getLast().newCall(GrpcTerms.CARRY, CallOptions.DEFAULT), new Replies())
          .onNext(hello);
    }
    synchronized (this) {
      for (long deadline = System.nanoTime() + ANSWER_WITHIN.toNanos(); wanted == 0; wait(100)) {
        requireConnected();
        if (System.nanoTime() - deadline > 0) {
          throw new Setback("the receiver at " + terms.address + " does not answer");
        }
      }
      sent = wanted - 1;
      return wanted;
    }
  }

  private final class Replies implements ClientResponseObserver<byte[], byte[]> {
    @Override
    public void beforeStart(ClientCallStreamObserver<byte[]> stream) {
      streams.add(stream);
      stream.setOnReadyHandler(() -> change(() -> {}));
    }

    @Override
    public void onNext(byte[] message) {
      long number = GrpcTerms.numberIn(message);
      change(() -> {
        wanted = message[0] == GrpcTerms.WANT && wanted == 0 ? number : wanted;
        applied = message[0] == GrpcTerms.APPLIED ? Math.max(applied, number) : applied;
      });
    }

    @Override
    public void onError(Throwable failed) {
      fail(Status.fromThrowable(failed));
    }

    @Override
    public void onCompleted() {
      fail(Status.UNAVAILABLE.withDescription("it has closed the tunnel"));
    }
  }

  private void fail(Status status) {
    change(() -> failure = Objects.requireNonNullElse(failure, status));
  }

  private synchronized void change(Runnable change) {
    change.run();
    notifyAll();
  }

  private synchronized void requireConnected() {
    if (failure == null) {
      return;
    }
    Throwable cause = failure.getCause();
    String why =
        cause != null && cause.getMessage() != null
            ? cause.getMessage()
            : String.valueOf(failure.getDescription());
    if (failure.getCode() == Status.Code.UNAUTHENTICATED
        || failure.getCode() == Status.Code.FAILED_PRECONDITION) {
      throw new Refusal("The receiver at " + terms.address + " refuses this sender: " + why);
    }
    throw new Setback("the receiver at " + terms.address + " is unreachable (" + why + ")");
  }

  @Override
  public void send(Frame frame) throws InterruptedException {
    ClientCallStreamObserver<byte[]> stream = streams.get((int) (frame.number() % STREAMS));
    synchronized (this) {
      for (requireConnected(); !stream.isReady(); requireConnected()) {
        wait(100);
      }
    }
    stream.onNext(frame.bytes());
    sent = frame.number();
  }

  @Override
  public void rest(boolean caughtUp) {
    requireConnected();
    if (caughtUp && toldCaughtUp != sent) {
      streams.getFirst().onNext(GrpcTerms.message(GrpcTerms.CAUGHT_UP, sent));
      toldCaughtUp = sent;
    }
  }

  @Override
  public synchronized long acknowledged() {
    return applied;
  }

  @Override
  public void close() {
    channels.forEach(ManagedChannel::shutdownNow);
  }
}
