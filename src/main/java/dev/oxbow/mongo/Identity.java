package dev.oxbow.mongo;

import java.util.Collections;
import java.util.List;

/**
 * Which deployment this is, whatever the connection string calls it.
 *
 * @param id the deployment's own id. A replica set's is new when the set is rebuilt, even from a
 *     backup.
 * @param hosts its members, and the addresses by which it was reached
 */
public record Identity(String id, String setName, List<String> hosts) {
  public boolean isSameAs(Identity other) {
    return id.equals(other.id);
  }

  /** Whether this is another deployment at the address of an earlier one. */
  public boolean replaces(Identity earlier) {
    return !isSameAs(earlier) && !Collections.disjoint(hosts, earlier.hosts);
  }
}
