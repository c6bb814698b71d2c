package dev.oxbow.ledger;

import java.util.List;

/**
 * One run's sessions, each with the entries that it may write until a later run fences it out.
 *
 * @param entries the checkpoint's first, then one for each lane
 */
public record Epoch(List<Entries> entries) implements AutoCloseable {
  @Override
  public void close() {
    entries.forEach(one -> one.session().close());
  }
}
