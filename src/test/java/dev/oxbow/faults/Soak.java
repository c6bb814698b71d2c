package dev.oxbow.faults;

import dev.oxbow.testing.Cluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.stream.Stream;

/** One process under steady traffic, with no fault. What it holds must not grow. */
final class Soak {
  private static final int SAMPLES = 20;
  private static final double MOST_GROWTH = 1.2;

  private Soak() {}

  static boolean run(Duration length, long seed) throws Exception {
    try (var from = Cluster.launch("source", Cluster.VERSION, 1);
        var to = Cluster.launch("target", Cluster.VERSION, 1);
        var subject = new Subject(from.initiate().uri(), to.initiate().uri(), "soak", List.of())) {
      var traffic = new Traffic(from.client, "soak", new Traffic.Scope(false, true), seed);
      long process = subject.running().process().pid();
      var samples = new ArrayList<List<Long>>();
      try (traffic) {
        traffic.start(Duration.ofMillis(400));
        System.out.println("minute, live heap in kB, threads, open files, changes applied");
        for (int sample = 1; sample <= SAMPLES; sample++) {
          Thread.sleep(length.dividedBy(SAMPLES));
          samples.add(
              List.of(liveBytes(process) >> 10, count(process, "task"), count(process, "fd")));
          System.out.println(
              length.toMinutes() * sample / SAMPLES
                  + " "
                  + samples.getLast()
                  + " "
                  + subject.status().orElseThrow().applied());
        }
      }
      var wrong = new ArrayList<>(subject.conclude(from, to, traffic));
      wrong.addAll(subject.endings);
      List<String> names = List.of("heap", "threads", "open files");
      for (int figure = 0; figure < names.size(); figure++) {
        double early = mean(samples.subList(SAMPLES / 4, SAMPLES / 2), figure);
        double late = mean(samples.subList(SAMPLES * 3 / 4, SAMPLES), figure);
        System.out.printf(
            Locale.ROOT,
            "%s: %.0f in the second quarter, %.0f in the last%n",
            names.get(figure),
            early,
            late);
        wrong.addAll(late > early * MOST_GROWTH ? List.of(names.get(figure) + " grew") : List.of());
      }
      System.out.println(wrong.isEmpty() ? "Flat, and equal." : "FAILED: " + wrong);
      return wrong.isEmpty();
    }
  }

  private static double mean(List<List<Long>> samples, int figure) {
    return samples.stream().mapToLong(sample -> sample.get(figure)).average().orElseThrow();
  }

  /** A histogram follows a full collection, and ends with the total. */
  private static long liveBytes(long process) throws IOException {
    Process jcmd =
        new ProcessBuilder(
                Path.of(System.getProperty("java.home"), "bin", "jcmd").toString(),
                Long.toString(process),
                "GC.class_histogram")
            .start();
    try (var output = jcmd.inputReader(StandardCharsets.UTF_8)) {
      return Long.parseLong(output.readAllLines().getLast().replaceFirst(".* ", ""));
    }
  }

  private static long count(long process, String what) throws IOException {
    try (Stream<Path> entries = Files.list(Path.of("/proc", Long.toString(process), what))) {
      return entries.count();
    }
  }
}
