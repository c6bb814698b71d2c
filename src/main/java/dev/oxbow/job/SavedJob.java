package dev.oxbow.job;

import dev.oxbow.ledger.JobRecord;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Identity;
import dev.oxbow.mongo.Side;
import dev.oxbow.select.Selection;
import dev.oxbow.time.SourceTime;
import dev.oxbow.time.Until;
import dev.oxbow.tunnel.Address;
import java.time.Clock;
import java.time.Duration;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A job's last request, kept on this machine so that other commands can find its two ends. It holds
 * no secret.
 *
 * @param until in a form that {@code --until} takes
 */
public record SavedJob(
    int format,
    String name,
    String source,
    String target,
    Identity sourceIdentity,
    Identity targetIdentity,
    List<String> includes,
    List<String> excludes,
    List<String> renames,
    Mode mode,
    @Nullable String until,
    boolean strict,
    int parallelism,
    Conduct conduct,
    @Nullable String mirror) {
  static final int FORMAT = 1;

  static SavedJob of(Ends ends, SyncRequest request) {
    return new SavedJob(
        FORMAT,
        ends.name(),
        request.source().toString(),
        request.target().toString(),
        ends.sourceIdentity(),
        ends.targetIdentity(),
        request.selection().includeTexts(),
        request.selection().excludeTexts(),
        request.selection().renameTexts(),
        request.mode(),
        textOf(request.until()),
        request.strict(),
        request.parallelism(),
        request.conduct(),
        request.mirror() == null ? null : request.mirror().toString());
  }

  private static @Nullable String textOf(Until until) {
    return switch (until) {
      case Until.Stopped _ -> null;
      case Until.CaughtUp _ -> "caught-up";
      case Until.Elapsed(Duration duration) -> duration.toString();
      case Until.Time(SourceTime time) ->
          time.first() == time.last() ? Long.toString(time.last()) : time.toString();
    };
  }

  /** For a job that feeds a search engine. */
  static SavedJob of(String name, SendRequest request, Identity source, Identity target) {
    Selection selection = request.selection();
    return new SavedJob(
        FORMAT,
        name,
        request.source().toString(),
        request.target().toString(),
        source,
        target,
        selection.includeTexts(),
        selection.excludeTexts(),
        selection.renameTexts(),
        request.mode(),
        textOf(request.until()),
        false,
        request.parallelism(),
        request.conduct(),
        null);
  }

  /** The same request again, for such a job. */
  public SendRequest request(Endpoint from, Address to, @Nullable String maskKey, Clock clock) {
    return new SendRequest(
        from,
        to,
        selection().keyedBy(maskKey),
        name,
        mode,
        null,
        untilBy(clock),
        parallelism,
        conduct,
        null,
        false,
        SendRequest.Compare.NO);
  }

  public boolean searches() {
    return Address.parse(target).filter(Address::isSearch).isPresent();
  }

  /** For a job that ran on another machine, as far as its target tells. */
  static SavedJob of(JobRecord job, Endpoint target, Identity targetIdentity) {
    JobRecord.Scope scope = job.scope();
    Conduct usual = Conduct.USUAL;
    return new SavedJob(
        FORMAT,
        job.name(),
        "mongodb://" + String.join(",", job.source().hosts()) + "/",
        target.toString(),
        job.source(),
        targetIdentity,
        scope.includes(),
        scope.excludes(),
        scope.renames(),
        Mode.ALL,
        null,
        false,
        SyncRequest.DEFAULT_PARALLELISM,
        new Conduct(
            usual.ddl(),
            null,
            usual.delay(),
            null,
            usual.maxLoad(),
            scope.merge(),
            false,
            usual.trail()),
        null);
  }

  /** For one end of a tunnel, which only its own command can run again. */
  static SavedJob ofTunnelEnd(
      String name,
      Object source,
      Object target,
      Identity sourceIdentity,
      Identity targetIdentity,
      Conduct conduct) {
    return new SavedJob(
        FORMAT,
        name,
        source.toString(),
        target.toString(),
        sourceIdentity,
        targetIdentity,
        List.of(),
        List.of(),
        List.of(),
        Mode.ALL,
        null,
        false,
        1,
        conduct,
        null);
  }

  public boolean sends() {
    return Address.parse(target).isPresent();
  }

  public boolean receives() {
    return Address.parse(source).isPresent();
  }

  /** Without the key for its masks. */
  Selection selection() {
    // Its patterns were checked when the job began.
    return Selection.of(includes, excludes, renames).lenientIf(true);
  }

  Identity identityOf(Side side) {
    return side == Side.SOURCE ? sourceIdentity : targetIdentity;
  }

  public String uriOf(Side side) {
    return side == Side.SOURCE ? source : target;
  }

  SavedJob untilStopped() {
    return with(null, conduct);
  }

  SavedJob with(@Nullable String end, Conduct changed) {
    return new SavedJob(
        format,
        name,
        source,
        target,
        sourceIdentity,
        targetIdentity,
        includes,
        excludes,
        renames,
        mode,
        end,
        strict,
        parallelism,
        changed,
        mirror);
  }

  private Until untilBy(Clock clock) {
    return until == null ? new Until.Stopped() : Until.parse(until, clock);
  }

  /** The same request again, given its secrets. */
  public SyncRequest request(
      Endpoint from,
      Endpoint to,
      @Nullable Endpoint checkpoint,
      @Nullable String maskKey,
      Clock clock) {
    return new SyncRequest(
        from,
        to,
        selection().keyedBy(maskKey),
        name,
        mode,
        null,
        untilBy(clock),
        strict,
        parallelism,
        conduct,
        false,
        false,
        checkpoint,
        0);
  }
}
