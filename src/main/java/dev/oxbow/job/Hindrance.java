package dev.oxbow.job;

import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** What keeps a job from running at all, if anything does. */
final class Hindrance {
  volatile boolean paused;
  volatile @Nullable String setback;

  Optional<String> reason() {
    return paused
        ? Optional.of("the operator: `oxbow resume`")
        : Optional.ofNullable(setback).map(cause -> "a retry: " + cause);
  }
}
