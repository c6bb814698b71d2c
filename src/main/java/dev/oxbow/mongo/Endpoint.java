package dev.oxbow.mongo;

import com.mongodb.ConnectionString;
import com.mongodb.MongoException;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Namespace;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.Objects;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A connection string. Its text form, and every message about it, leaves the secrets out. */
public final class Endpoint {
  private static final String HIDDEN = "***";
  private static final Pattern PARTS =
      Pattern.compile(
          "(?<scheme>mongodb(?:\\+srv)?://)(?<authority>[^/?]*)(?<rest>.*)", Pattern.DOTALL);
  private static final Pattern PASSWORD = Pattern.compile("(?s)^([^:]*://[^:@]*:)[^@]*@");
  private static final Pattern SECRET_OPTION =
      Pattern.compile("(?i)([?&;](?:\\w*password|authMechanismProperties)=)[^&;]*");
  private static final Pattern APP_NAME = Pattern.compile("(?i)[?&]appName=[^&]*");
  private static final String ENCODING_ADVICE =
      "In a user name or password, write @ : / ? % as %40 %3A %2F %3F %25.";

  private final Side side;
  private final String uri;
  private final ConnectionString parsed;

  private Endpoint(Side side, String uri, ConnectionString parsed) {
    this.side = side;
    this.uri = uri;
    this.parsed = parsed;
  }

  public static Endpoint parse(Side side, String typed) {
    String uri = typed.strip();
    Matcher parts = PARTS.matcher(uri);
    if (!parts.matches()) {
      throw new Refusal(
          "The "
              + side
              + " is not a MongoDB connection string. Give --"
              + side
              + " one that starts with mongodb:// or mongodb+srv://.");
    }
    // The driver would read the start of such a password as a host, and a later message would show
    // it.
    if (APP_NAME.matcher(parts.group("rest")).replaceAll("").contains("@")) {
      throw new Refusal(
          "The " + side + "'s connection string has an @ after its hosts. " + ENCODING_ADVICE);
    }
    try {
      return new Endpoint(side, uri, new ConnectionString(uri));
    } catch (IllegalArgumentException | MongoException invalid) {
      throw new Refusal("The " + side + "'s connection string is not valid: " + safeCause(parts));
    }
  }

  /**
   * The driver's messages can quote a password, so it is asked again about the string without one.
   */
  private static String safeCause(Matcher parts) {
    String authority = parts.group("authority");
    String user = authority.contains("@") ? "user:password@" : "";
    String hosts = authority.substring(authority.lastIndexOf('@') + 1);
    if (user.isEmpty() && !hosts.matches("([^:,]+(:\\d*)?,?|\\[[^\\]]*](:\\d*)?,?)*")) {
      return "a port is not a number, or the @ after the password is missing. "
          + "Write mongodb://USER:PASSWORD@HOST:PORT/.";
    }
    try {
      var _ =
          new ConnectionString(
              parts.group("scheme") + user + hosts + hideOptions(parts.group("rest")));
      return "the user name, password or a secret option is malformed. " + ENCODING_ADVICE;
    } catch (IllegalArgumentException | MongoException invalid) {
      return invalid.getMessage() + ". Correct it and run the command again.";
    }
  }

  private static String hideOptions(String text) {
    return SECRET_OPTION.matcher(text).replaceAll("$1" + HIDDEN);
  }

  /** Whether a saved text form lacks something that is needed to connect. */
  public static boolean lacksSecret(String saved) {
    return saved.contains(":" + HIDDEN + "@") || saved.contains("=" + HIDDEN);
  }

  /** Whether it names a user and no password, and so is no use as it is. */
  public static boolean wantsPassword(String typed) {
    return typed.strip().matches("(?s)mongodb(\\+srv)?://[^:@/]+@.*")
        && !typed.matches("(?is).*authMechanism=(MONGODB-X509|GSSAPI|MONGODB-OIDC).*");
  }

  /** The text form of such a string, which {@link #withPassword} completes. */
  public static String withRoomForPassword(String typed) {
    return typed.strip().replaceFirst("@", ":" + HIDDEN + "@");
  }

  /** A saved text form with its password put back. */
  public static String withPassword(String saved, String password) {
    String encoded = URLEncoder.encode(password, StandardCharsets.UTF_8).replace("+", "%20");
    return saved.replace(":" + HIDDEN + "@", ":" + encoded.replace("*", "%2A") + "@");
  }

  /** The same deployment, as the other end of a job. */
  public Endpoint as(Side other) {
    return new Endpoint(other, uri, parsed);
  }

  /** With its secrets, for another process of Oxbow. */
  public String reveal() {
    return uri;
  }

  public Side side() {
    return side;
  }

  ConnectionString connectionString() {
    return parsed;
  }

  /** The value of an option, in whatever letter case its name is written. */
  Optional<String> option(String name) {
    Matcher option = Pattern.compile("(?i)[?&]" + name + "=([^&]*)").matcher(uri);
    return option.find()
        ? Optional.of(
            URLDecoder.decode(option.group(1).replace("+", "%2B"), StandardCharsets.UTF_8))
        : Optional.empty();
  }

  /** The database and the collection after the hosts, or these where it names none. */
  public Namespace namespaceOr(Namespace usual) {
    return new Namespace(
        Objects.requireNonNullElse(parsed.getDatabase(), usual.database()),
        Objects.requireNonNullElse(parsed.getCollection(), usual.collection()));
  }

  public String hosts() {
    return String.join(",", parsed.getHosts());
  }

  @Override
  public String toString() {
    boolean hasPassword = parsed.getPassword() != null;
    return hideOptions(hasPassword ? PASSWORD.matcher(uri).replaceFirst("$1" + HIDDEN + "@") : uri);
  }
}
