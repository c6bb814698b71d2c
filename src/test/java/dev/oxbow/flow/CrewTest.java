package dev.oxbow.flow;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;

class CrewTest {
  @Test
  void threadThatSwallowsItsInterruptIsStillEnded() throws Exception {
    var begun = new CountDownLatch(1);
    var interrupts = new AtomicInteger();
    try (var crew = new Crew(Duration.ofMillis(50))) {
      crew.start(() -> {
        begun.countDown();
        for (int nap = 0; nap < 2; nap++) {
          try {
            Thread.sleep(Duration.ofMinutes(1));
          } catch (InterruptedException _) {
            interrupts.incrementAndGet();
          }
        }
      });
      begun.await();
      Thread.currentThread().interrupt();
    }

    assertThat(Thread.interrupted()).isTrue();
    assertThat(interrupts).hasValue(2);
  }
}
