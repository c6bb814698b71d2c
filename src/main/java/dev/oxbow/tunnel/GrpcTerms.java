package dev.oxbow.tunnel;

import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Tls;
import io.grpc.ChannelCredentials;
import io.grpc.InsecureChannelCredentials;
import io.grpc.InsecureServerCredentials;
import io.grpc.Metadata;
import io.grpc.MethodDescriptor;
import io.grpc.ServerCredentials;
import io.grpc.TlsChannelCredentials;
import io.grpc.TlsServerCredentials;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.UUID;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * What both ends of an {@code oxbow://} tunnel agree on: where it is, how it is secured, and its
 * messages.
 */
final class GrpcTerms {
  static final String TOKEN_VARIABLE = "OXBOW_TUNNEL_TOKEN";
  static final Metadata.Key<String> AUTHORIZATION =
      Metadata.Key.of("authorization", Metadata.ASCII_STRING_MARSHALLER);
  static final String SERVICE = "oxbow.Tunnel";

  /** The sender's first message on each stream: its trail, and an id for its connection. */
  static final byte HELLO = 'H';

  /** The sender has nothing after the frame of this number. */
  static final byte CAUGHT_UP = 'C';

  /** The receiver's answers: the frame to send first, and the last that is applied. */
  static final byte WANT = 'W';

  static final byte APPLIED = 'A';

  /** Any other message is a frame, and starts as every frame does. */
  static final MethodDescriptor<byte[], byte[]> CARRY =
      MethodDescriptor.newBuilder(new Raw(), new Raw())
          .setType(MethodDescriptor.MethodType.BIDI_STREAMING)
          .setFullMethodName(SERVICE + "/Carry")
          .build();

  private static final int SHORTEST_TOKEN = 16;
  private static final Set<String> OPTIONS =
      Set.of(
          "tls", "tlsCAFile", "tlsCertificateKeyFile", "tlsCertificateKeyFilePassword", "insecure");

  final Address address;
  final String host;
  final int port;
  final @Nullable String token = System.getenv(TOKEN_VARIABLE);

  private final @Nullable TrustManager trust;
  private final @Nullable KeyManager keys;
  private final boolean tls;

  private static final class Raw implements MethodDescriptor.Marshaller<byte[]> {
    @Override
    public InputStream stream(byte[] message) {
      return new ByteArrayInputStream(message);
    }

    @Override
    public byte[] parse(InputStream stream) {
      try {
        return stream.readAllBytes();
      } catch (IOException failed) {
        throw new UncheckedIOException(failed);
      }
    }
  }

  GrpcTerms(Address address, boolean listens) {
    this.address = address;
    Matcher parts =
        Pattern.compile("\\[?([^/\\[\\]]+)]?:([1-9]\\d{0,4})/?").matcher(address.place());
    Map<String, String> options = address.options();
    if (!parts.matches()
        || Integer.parseInt(parts.group(2)) > Character.MAX_VALUE
        || !OPTIONS.containsAll(options.keySet())) {
      throw new Refusal(
          address
              + " is not a tunnel's address. Write oxbow://HOST:PORT, with any of the options "
              + String.join(", ", new TreeSet<>(OPTIONS))
              + ".");
    }
    host = parts.group(1);
    port = Integer.parseInt(parts.group(2));
    String authority = options.get("tlsCAFile");
    String identity = options.get("tlsCertificateKeyFile");
    trust = authority == null ? null : Tls.trustIn(authority, address.toString());
    keys =
        identity == null
            ? null
            : Tls.identityIn(
                identity,
                options.getOrDefault("tlsCertificateKeyFilePassword", ""),
                address.toString());
    tls = trust != null || keys != null || Boolean.parseBoolean(options.get("tls"));
    if (token != null && !token.matches("[!-~]{" + SHORTEST_TOKEN + ",}")) {
      throw new Refusal(
          TOKEN_VARIABLE
              + " needs "
              + SHORTEST_TOKEN
              + " or more ASCII characters, and no spaces. Set it to the same secret at both"
              + " ends.");
    }
    if (listens && tls && keys == null) {
      throw new Refusal(
          "For TLS, the receiver needs a certificate. Add tlsCertificateKeyFile=FILE to "
              + address
              + ".");
    }
    boolean knowsSender = token != null || (listens ? trust != null : keys != null);
    if (!(tls && knowsSender)
        && !Boolean.parseBoolean(options.get("insecure"))
        && !Address.isLoopback(host)) {
      throw new Refusal(
          "Off loopback, a tunnel needs TLS and a token or a client certificate. Add "
              + (listens ? "?tlsCertificateKeyFile=FILE" : "?tlsCAFile=FILE")
              + " to "
              + address
              + " and set "
              + TOKEN_VARIABLE
              + ", as docs/tunnels.md shows. On a network that you trust, add ?insecure=true.");
    }
  }

  ServerCredentials serverCredentials() {
    if (keys == null) {
      return InsecureServerCredentials.create();
    }
    TlsServerCredentials.Builder credentials = TlsServerCredentials.newBuilder().keyManager(keys);
    return (trust == null
            ? credentials
            : credentials.trustManager(trust).clientAuth(TlsServerCredentials.ClientAuth.REQUIRE))
        .build();
  }

  ChannelCredentials channelCredentials() {
    TlsChannelCredentials.Builder credentials = TlsChannelCredentials.newBuilder();
    if (trust != null) {
      credentials.trustManager(trust);
    }
    if (keys != null) {
      credentials.keyManager(keys);
    }
    return tls ? credentials.build() : InsecureChannelCredentials.create();
  }

  static byte[] message(byte type, long number) {
    return ByteBuffer.allocate(1 + Long.BYTES).put(type).putLong(number).array();
  }

  static long numberIn(byte[] message) {
    return ByteBuffer.wrap(message).getLong(1);
  }

  static byte[] hello(UUID trail, UUID connection) {
    return ((char) HELLO + trail.toString() + " " + connection).getBytes(StandardCharsets.US_ASCII);
  }
}
