package dev.oxbow.faults;

import dev.oxbow.job.Status;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * What {@code ./campaign} runs: rounds of random writes under random faults, each ended by an
 * independent check.
 */
public final class Campaign {
  private static final int FAULTS_A_ROUND = 20;

  /** These take the servers many seconds to get over, so a round has one of them, in turn. */
  private static final Pattern SLOW =
      Pattern.compile("kill (the|a) .*|roll .*|" + Arena.FULL_TARGET);

  private final long seed;
  private final Map<String, Integer> struck = new TreeMap<>();
  private int failedRounds;

  private Campaign(long seed) {
    this.seed = seed;
  }

  public static void main(String[] args) throws Exception {
    List<String> names = args.length == 0 ? Arena.NAMES : List.of(args);
    long seed = setting("SEED", new Random().nextInt(1_000_000));
    System.out.println("SEED=" + seed);
    if (names.equals(List.of("soak"))) {
      System.exit(Soak.run(Duration.ofMinutes(setting("MINUTES", 60)), seed) ? 0 : 1);
    } else if (!Arena.NAMES.containsAll(names)) {
      System.err.println(
          "usage: [SEED=N] [FAULTS=510] ./campaign [single] [sets] [from-shards] [to-shards], or"
              + " [MINUTES=60] ./campaign soak");
      System.exit(2);
    }
    var campaign = new Campaign(seed);
    for (String name : names) {
      try (var arena = new Arena(name)) {
        int wanted = campaign.total() + (int) Math.ceilDiv(setting("FAULTS", 510), names.size());
        for (int round = 1; campaign.total() < wanted; round++) {
          campaign.round(arena, name + round, round);
        }
      }
    }
    campaign.struck.forEach((fault, count) -> System.out.printf("%5d %s%n", count, fault));
    System.out.println(
        campaign.total() + " faults, and " + campaign.failedRounds + " failed rounds.");
    System.exit(campaign.failedRounds == 0 ? 0 : 1);
  }

  private static long setting(String variable, long usual) {
    return Optional.ofNullable(System.getenv(variable)).map(Long::parseLong).orElse(usual);
  }

  private int total() {
    return struck.values().stream().mapToInt(count -> count).sum();
  }

  private void round(Arena arena, String name, int number) throws Exception {
    var random = new Random(seed * 31 + name.hashCode());
    Map<Boolean, List<String>> slow =
        arena.faults.keySet().stream().collect(Collectors.partitioningBy(SLOW.asMatchPredicate()));
    List<String> drawn = Stream.concat(slow.get(false).stream(), Stream.of("kill Oxbow")).toList();
    String heaviest = slow.get(true).get((number - 1) % slow.get(true).size());
    int heaviestAt = random.nextInt(FAULTS_A_ROUND);
    // A job that heals keeps a collection that the source dropped meanwhile, which the check would
    // call a difference.
    boolean rolls = heaviest.equals(Arena.ROLL);
    var history = new ArrayList<String>();
    var traffic =
        new Traffic(
            arena.from.client, name, new Traffic.Scope(arena.sharded, !rolls), random.nextLong());
    try (var subject =
            new Subject(
                arena.sourceUri,
                arena.targetUri,
                name,
                arena.toShards ? traffic.prepareForShards() : List.of());
        var _ = arena.prepareDisk(subject)) {
      try (traffic) {
        traffic.start(Duration.ofMillis(30));
        for (int i = 0; i < FAULTS_A_ROUND; i++) {
          String fault = i == heaviestAt ? heaviest : drawn.get(random.nextInt(drawn.size()));
          var own = new Random(random.nextLong());
          awaitWork(subject, own);
          if (arena.faults.get(fault).strike(subject, own)) {
            struck.merge(fault, 1, Integer::sum);
            history.add(fault);
          }
        }
      }
      List<String> wrong = subject.conclude(arena.from, arena.to, traffic);
      System.out.printf(
          "%s %s: %d faults, %d commands, %d receipts: %s%n",
          Instant.now().truncatedTo(ChronoUnit.SECONDS),
          name,
          history.size(),
          traffic.commands(),
          traffic.acknowledged(),
          wrong.isEmpty() ? "equal" : "FAILED after " + history);
      Stream.concat(subject.endings.stream(), wrong.stream())
          .distinct()
          .forEach(line -> System.out.println("  " + line));
      failedRounds += wrong.isEmpty() ? 0 : 1;
      // A process that a fault has ended is started again, but it must have said why.
      failedRounds +=
          wrong.isEmpty()
                  && subject.endings.stream()
                      .anyMatch(words -> words.contains("Unexpected failure"))
              ? 1
              : 0;
    }
    arena.from.client.getDatabase(name).drop();
    arena.to.client.getDatabase(name).drop();
  }

  /** Most faults meet a job that is writing, and the others one that is still recovering. */
  private static void awaitWork(Subject subject, Random random) throws Exception {
    subject.keepRunning();
    if (random.nextInt(4) > 0) {
      Function<Status, List<Object>> progress =
          status -> List.of(status.copied(), status.total(), String.valueOf(status.checkpoint()));
      List<Object> before = subject.status().map(progress).orElse(List.of());
      var _ =
          subject.await(
              Duration.ofSeconds(20),
              status -> status.checkpoint() != null && !progress.apply(status).equals(before));
    }
    Thread.sleep(random.nextInt(700));
  }
}
