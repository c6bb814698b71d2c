package dev.oxbow.job;

import java.util.ArrayList;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.SequencedSet;
import java.util.function.Consumer;

/** What the operator should know about a running job, each thing once. Any thread may add one. */
final class Warnings implements Consumer<String> {
  private static final int MOST_KEPT = 100;

  private final SequencedSet<String> known = new LinkedHashSet<>();
  private final List<String> untold = new ArrayList<>();

  @Override
  public synchronized void accept(String warning) {
    if (known.add(warning)) {
      untold.add(warning);
      if (known.size() > MOST_KEPT) {
        known.removeFirst();
      }
    }
  }

  synchronized List<String> latest() {
    return List.copyOf(known);
  }

  synchronized void tell(Reporter reporter) {
    untold.forEach(reporter::notice);
    untold.clear();
  }
}
