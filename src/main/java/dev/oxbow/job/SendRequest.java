package dev.oxbow.job;

import dev.oxbow.events.Format;
import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.relay.Sender;
import dev.oxbow.search.EngineAddress;
import dev.oxbow.select.Selection;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import dev.oxbow.tunnel.Address;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import org.jspecify.annotations.Nullable;

/**
 * What the operator asked of a job whose target is a tunnel, a search engine, or takes events.
 *
 * @param format null for what suits the address
 * @param wholeDocuments whether an update's event is to hold its document
 */
public record SendRequest(
    Endpoint source,
    Address target,
    Selection selection,
    @Nullable String name,
    Mode mode,
    @Nullable SourceTime from,
    Until until,
    int parallelism,
    Conduct conduct,
    @Nullable Format format,
    boolean wholeDocuments,
    Compare compare) {

  /** Whether a search engine is first compared with the source, and what it may hold. */
  public enum Compare {
    NO,
    OWN_INDEXES,
    ANY_INDEXES
  }

  public SendRequest {
    if (name != null) {
      Home.requireValidName(name);
    }
    SyncRequest.requireParallelism(parallelism);
    if (target.isSearch() && (format != null || wholeDocuments || until instanceof Until.Time)) {
      throw new Refusal(
          "A search engine gets each document whole, as the source has it now, so it takes none of"
              + " --format, --full-document and --until TIME. Leave that option out.");
    }
    boolean takesFormat = target.isFile() || target.scheme().equals("kafka");
    if (format != null
        && !takesFormat
        && format != (target.isTunnel() ? Format.TRAIL : Format.JSON)) {
      throw new Refusal(target + " has one format of its own. Leave --format out.");
    }
    if (target.isTunnel()
        && (format == null || format == Format.TRAIL)
        && (wholeDocuments || from != null)) {
      throw new Refusal(
          "A tunnel carries an exact copy, so --full-document and --from are only for events. Add"
              + " --format json, or leave them out.");
    }
    if (from != null && mode != Mode.CHANGES) {
      throw new Refusal("A copy needs no starting time. Add --mode changes, or leave --from out.");
    }
  }

  Format actualFormat() {
    return format != null ? format : target.isTunnel() ? Format.TRAIL : Format.JSON;
  }

  Sender.Audience audience() {
    return target.isSearch()
        ? Sender.Audience.SEARCH_ENGINE
        : actualFormat() == Format.TRAIL ? Sender.Audience.RECEIVER : Sender.Audience.EVENTS;
  }

  /** The same job, until it has caught up. */
  SendRequest catchingUp() {
    return new SendRequest(
        source,
        target,
        selection,
        name,
        mode,
        from,
        new Until.CaughtUp(),
        parallelism,
        conduct,
        format,
        wholeDocuments,
        compare);
  }

  /** Whether indexes that were filled another way may be taken over. */
  boolean adopts() {
    return compare == Compare.ANY_INDEXES || from != null;
  }

  boolean hasGoal() {
    return until.isGoal() || mode == Mode.COPY;
  }

  /** What a resumed job must be given again, as a digest. */
  String terms() {
    return UUID.nameUUIDFromBytes(
            (selection
                    + selection.maskFingerprint()
                    + (target.isSearch() ? new EngineAddress(target).layout() : actualFormat()))
                .getBytes(StandardCharsets.UTF_8))
        .toString();
  }
}
