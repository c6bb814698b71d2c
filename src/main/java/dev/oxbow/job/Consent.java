package dev.oxbow.job;

import java.util.List;

/** Shows the operator what is about to happen, and throws a refusal unless they agree. */
public interface Consent {
  void require(List<String> lines);
}
