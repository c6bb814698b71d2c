package dev.oxbow.flow;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a task going through failures that pass, for work that must not wait for the rest of a job.
 */
public final class Persistence {
  private static final Duration FIRST_PAUSE = Duration.ofMillis(250);
  private static final Duration LONGEST_PAUSE = Duration.ofSeconds(2);

  private volatile @Nullable RuntimeException trouble;

  /** Returns when the task does, and throws what does not pass. */
  public void run(Crew.Task task, Predicate<RuntimeException> passes) throws InterruptedException {
    for (Duration pause = FIRST_PAUSE;
        ;
        pause = Collections.min(List.of(pause.multipliedBy(2), LONGEST_PAUSE))) {
      try {
        task.run();
        return;
      } catch (RuntimeException failed) {
        if (!passes.test(failed)) {
          throw failed;
        }
        pause = trouble == null ? FIRST_PAUSE : pause;
        trouble = failed;
      }
      Thread.sleep(pause);
    }
  }

  /** For the task, when it works again. */
  public void recovered() {
    trouble = null;
  }

  public Optional<RuntimeException> trouble() {
    return Optional.ofNullable(trouble);
  }
}
