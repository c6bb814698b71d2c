package dev.oxbow.mongo;

import com.mongodb.MongoCommandException;
import com.mongodb.MongoConnectionPoolClearedException;
import com.mongodb.MongoException;
import com.mongodb.MongoSecurityException;
import com.mongodb.MongoServerUnavailableException;
import com.mongodb.MongoSocketException;
import com.mongodb.MongoTimeoutException;
import com.mongodb.MongoWriteConcernException;
import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.failure.Setback;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * A command failed, or never reached the server. The message says on which side, and holds no
 * secret.
 */
public final class ServerError extends RuntimeException {
  public static final int UNAUTHORIZED = 13;
  public static final int AUTHENTICATION_FAILED = 18;
  public static final int CURSOR_NOT_FOUND = 43;
  public static final int NAMESPACE_NOT_FOUND = 26;
  public static final int INDEX_NOT_FOUND = 27;
  public static final int NAMESPACE_EXISTS = 48;
  public static final int QUERY_PLAN_KILLED = 175;
  public static final int NO_SUCH_TRANSACTION = 251;
  public static final int COLLECTION_UUID_MISMATCH = 361;
  public static final int WRITES_BLOCKED = 371;
  public static final int DUPLICATE_KEY = 11000;

  static final int REFUSED_BY_ATLAS = 8000;
  private static final int UNREACHABLE = 6;
  private static final int MAX_MESSAGE_CHARACTERS = 400;
  private static final Pattern DEEPEST_CAUSE =
      Pattern.compile("(?s).*(?:exception=|caused by )\\{[\\w.$]+: ([^}]*)}");

  private static final Set<Integer> CONFLICTS =
      Set.of(
          // LockTimeout, WriteConflict, SnapshotUnavailable and TemporarilyUnavailable
          24,
          112,
          246,
          365,
          // A chunk or a database has moved, or is moving
          63,
          150,
          249,
          250,
          272,
          343,
          13388);

  /**
   * Unauthorized, CommandNotFound, CommandNotSupported, NotImplemented, an unknown stage, and the
   * refusals of services.
   */
  private static final Set<Integer> FORBIDDEN =
      Set.of(UNAUTHORIZED, 59, 115, 238, 303, 40_324, REFUSED_BY_ATLAS);

  /**
   * TransactionTooLarge, TransactionExceededLifetimeLimitSeconds and TransactionTooLargeForCache.
   */
  private static final Set<Integer> OVERSIZED = Set.of(257, 290, 388);

  private static final Set<Integer> PASSING =
      Set.of(
          // The network
          UNREACHABLE,
          7,
          89,
          202,
          384,
          9001,
          // An election, a shutdown or a majority that is slow to answer
          64,
          91,
          133,
          134,
          189,
          211,
          262,
          10107,
          11600,
          11602,
          13435,
          13436,
          // A cursor, a snapshot, a transaction or an operation that was taken away
          43,
          50,
          136,
          175,
          237,
          239,
          NO_SUCH_TRANSACTION,
          11601,
          // An index build or a drop that is in the way, or was given up
          46,
          117,
          215,
          234,
          276,
          285,
          12586,
          12587,
          40_333,
          // An overloaded server, or one that is short of disk space for now
          462,
          14031);

  private final Side side;
  private final int code;
  private final transient Doc details;

  private ServerError(Side side, int code, String message, Doc details) {
    super(
        message.length() > MAX_MESSAGE_CHARACTERS
            ? message.substring(0, MAX_MESSAGE_CHARACTERS) + "…"
            : message);
    this.side = side;
    this.code = code;
    this.details = details;
  }

  /** From a failed reply, or one of a reply's write errors. */
  public static ServerError of(Side side, String command, Doc error) {
    Field code = error.find("code");
    Field text = error.find("errmsg");
    int number = code == null ? 0 : code.asInt();
    String cause =
        number == UNAUTHORIZED
            ? "not authorized"
            : text == null ? "no reason given" : text.asString();
    return new ServerError(
        side,
        number,
        "the " + side + " refused " + command + " (code " + number + "): " + cause,
        error);
  }

  static ServerError of(Side side, String command, MongoException thrown) {
    return switch (thrown) {
      case MongoCommandException failed -> of(side, command, Doc.of(failed.getResponse()));
      case MongoWriteConcernException unconfirmed ->
          new ServerError(
              side,
              unconfirmed.getCode(),
              "the "
                  + side
                  + " did not confirm "
                  + command
                  + ": "
                  + unconfirmed.getWriteConcernError().getMessage(),
              Doc.EMPTY);
      case MongoSecurityException denied
          when denied.getCause() instanceof MongoException cause
              && of(side, command, cause).isPassing() ->
          of(side, command, cause);
      case MongoSecurityException _ ->
          new ServerError(
              side, AUTHENTICATION_FAILED, "the " + side + " rejected the login", Doc.EMPTY);
      case MongoTimeoutException _,
          MongoSocketException _,
          MongoConnectionPoolClearedException _,
          MongoServerUnavailableException _ ->
          new ServerError(
              side,
              UNREACHABLE,
              "the " + side + " is unreachable (" + why(thrown) + ")",
              Doc.EMPTY);
      default ->
          new ServerError(
              side,
              thrown.getCode(),
              command + " failed on the " + side + ": " + why(thrown),
              Doc.EMPTY);
    };
  }

  /**
   * A timeout's message is a dump of the driver's view of every member; only the cause in it helps.
   */
  private static String why(MongoException thrown) {
    String message = String.valueOf(thrown.getMessage());
    if (thrown instanceof MongoTimeoutException) {
      Matcher deepest = DEEPEST_CAUSE.matcher(message);
      return deepest.lookingAt() ? deepest.group(1) : "no primary answers";
    }
    Throwable cause = thrown.getCause();
    return cause != null && cause.getMessage() != null ? cause.getMessage() : message;
  }

  /** Whether the work that failed in this way can succeed later with nobody's help. */
  public static boolean passes(RuntimeException failure) {
    return failure instanceof Setback
        || (failure instanceof ServerError error && error.isPassing());
  }

  public Side side() {
    return side;
  }

  public int code() {
    return code;
  }

  public Doc details() {
    return details;
  }

  /** Whether the same work can succeed later with nobody's help. */
  public boolean isPassing() {
    return PASSING.contains(code) || isConflict() || isOversized() || isDiskFull();
  }

  /** The storage engine's own error has no code. */
  private boolean isDiskFull() {
    return details.text("errmsg").endsWith("28: No space left on device");
  }

  /** Whether this user, or any user of this service, may not do that. */
  public boolean isForbidden() {
    return FORBIDDEN.contains(code);
  }

  /** SnapshotTooOld and SnapshotUnavailable. */
  public boolean isPastGone() {
    return code == 239 || code == 246;
  }

  public boolean isUnreachable() {
    return code == UNREACHABLE;
  }

  /** Whether nothing was committed, and the same may succeed at once. */
  public boolean isConflict() {
    return CONFLICTS.contains(code);
  }

  public boolean isOversized() {
    return OVERSIZED.contains(code);
  }

  /** Whether the collection that a command named is not, or no longer, the one that was meant. */
  public boolean isWrongCollection() {
    return code == COLLECTION_UUID_MISMATCH || code == NAMESPACE_NOT_FOUND;
  }

  /** The present name of the collection that was meant, or null if it is gone. */
  public @Nullable String actualCollection() {
    Field actual = details.find("actualCollection");
    return actual != null && actual.isTrue() ? actual.asString() : null;
  }

  /** The message as a sentence, with what the operator can do about it. */
  public String withNextStep() {
    String step =
        switch (code) {
          case UNREACHABLE ->
              "Check the hosts, ports, replicaSet and TLS options in --"
                  + side
                  + ", and that it is running.";
          case AUTHENTICATION_FAILED ->
              "Check the user name, password and authSource in --" + side + ".";
          case WRITES_BLOCKED ->
              "If a cutover fenced it and applications may write there, lift that with `oxbow"
                  + " unfence --source URI`.";
          case UNAUTHORIZED ->
              "Put a user in --" + side + " that has the rights listed in docs/operations.md.";
          default -> "Put that right on the " + side + ", then run the same command again.";
        };
    String message = String.valueOf(getMessage());
    return Character.toUpperCase(message.charAt(0))
        + message.substring(1).replaceFirst("\\.?$", ". ")
        + step;
  }
}
