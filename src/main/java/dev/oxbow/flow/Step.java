package dev.oxbow.flow;

import dev.oxbow.bson.Key;

/** An event, and the position that the target has reached once the event is applied. */
public record Step(Position position, Event event, int bytes) {
  /** About what the objects around a payload take on the heap. */
  private static final int OVERHEAD_BYTES = 200;

  public Step(Position position, Event event) {
    this(position, event, bytesOf(event));
  }

  private static int bytesOf(Event event) {
    return OVERHEAD_BYTES
        + switch (event) {
          case Change change -> change.key().size() + payloadBytes(change);
          case Marker.Dirty dirty ->
              dirty.keys().stream().mapToInt(Key::size).sum() + 40 * dirty.keys().size();
          case Ddl ddl -> ddl.spec().toDoc().size();
          case Marker _ -> 0;
        };
  }

  /** Whether everything before it must be committed first. */
  public boolean isBarrier() {
    return event instanceof Ddl || event instanceof Marker.Halted;
  }

  private static int payloadBytes(Change change) {
    return switch (change) {
      case Change.Insert insert -> insert.document().size();
      case Change.Replace replace -> replace.document().size();
      case Change.Delta delta -> delta.diff().size();
      case Change.Refetched(_, _, var document) -> document == null ? 0 : document.size();
      case Change.Delete _ -> 0;
    };
  }
}
