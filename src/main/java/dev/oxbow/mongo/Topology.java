package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.failure.Refusal;
import java.util.TreeSet;

/** Establishes that a deployment is of a kind that Oxbow can work with, and which one it is. */
public final class Topology {
  /** MongoDB 6.0, the first whose commands can insist on a collection's UUID. */
  private static final int OLDEST_WIRE_VERSION = 17;

  private Topology() {}

  public static Identity identify(Deployment deployment) {
    Side side = deployment.side();
    String subject = "The " + side + " (" + deployment.endpoint().hosts() + ")";
    Doc hello = deployment.helloFromAnyMember();
    if (hello.has("msg")) {
      throw sharded(subject);
    }
    if (hello.isTrue("isreplicaset") && !hello.has("setName")) {
      throw new Refusal(
          subject + " is not yet a member of a replica set. Run rs.initiate() on it.");
    }
    if (!hello.has("setName")) {
      String lack =
          side == Side.SOURCE
              ? "has no oplog to read changes from"
              : "has no transactions to apply changes exactly once";
      throw new Refusal(
          subject
              + " is a standalone server, which "
              + lack
              + ". Restart it with --replSet and run rs.initiate(); one member is enough.");
    }
    if (hello.get("maxWireVersion").asInt() < OLDEST_WIRE_VERSION) {
      throw new Refusal(
          subject
              + " runs a MongoDB older than 6.0, which is not supported yet. Upgrade it first.");
    }
    String setName = hello.get("setName").asString();
    if (!deployment.hello().isTrue("ismaster") && hello.has("primary")) {
      throw new Refusal(
          subject
              + " is not the primary. Name "
              + hello.get("primary").asString()
              + " in --"
              + side
              + ", or name the whole set with ?replicaSet="
              + setName
              + " and no directConnection.");
    }
    // Read alone, a shard has orphans and only part of each collection.
    Doc options = deployment.run("admin", Doc.json("{getCmdLineOpts: 1}")).child("parsed");
    if (options.child("sharding").has("clusterRole")) {
      throw sharded(subject);
    }
    Doc config = deployment.run("admin", Doc.json("{replSetGetConfig: 1}")).child("config");
    var hosts = new TreeSet<>(hello.strings("hosts"));
    hosts.addAll(deployment.endpoint().connectionString().getHosts());
    String id =
        config.child("settings").toBson().getObjectId("replicaSetId").getValue().toHexString();
    return new Identity(id, setName, hosts.stream().toList());
  }

  private static Refusal sharded(String subject) {
    return new Refusal(
        subject
            + " is a sharded cluster or a part of one, which is not supported yet. Give a replica"
            + " set that stands alone.");
  }
}
