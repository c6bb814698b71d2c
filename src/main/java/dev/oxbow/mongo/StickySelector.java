package dev.oxbow.mongo;

import com.mongodb.ServerAddress;
import com.mongodb.connection.ClusterDescription;
import com.mongodb.connection.ServerDescription;
import com.mongodb.selector.ServerSelector;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Stays with one of several routers or secondaries for as long as it is fit. A cursor lives on one
 * server, and Oxbow sends {@code getMore} as a plain command.
 */
final class StickySelector implements ServerSelector {
  private @Nullable ServerAddress chosen;

  @Override
  public synchronized List<ServerDescription> select(ClusterDescription cluster) {
    List<ServerDescription> fit = cluster.getServerDescriptions();
    if (fit.size() < 2) {
      return fit;
    }
    ServerDescription server =
        fit.stream()
            .filter(one -> one.getAddress().equals(chosen))
            .findAny()
            .orElseGet(() ->
                Collections.min(
                    fit, Comparator.comparingLong(ServerDescription::getRoundTripTimeNanos)));
    chosen = server.getAddress();
    return List.of(server);
  }
}
