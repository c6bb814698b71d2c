package dev.oxbow.mongo;

import dev.oxbow.bson.Doc;
import dev.oxbow.bson.Field;
import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Namespace;
import java.util.HexFormat;
import java.util.List;
import java.util.TreeSet;

/** Establishes that a deployment is of a kind that Oxbow can work with, and which one it is. */
public final class Topology {
  private Topology() {}

  public static Identity identify(Deployment deployment) {
    Side side = deployment.side();
    String subject = "The " + side + " (" + deployment.endpoint().hosts() + ")";
    Doc hello = deployment.helloFromAnyMember();
    if (hello.isTrue("isreplicaset") && !hello.has("setName")) {
      throw new Refusal(
          subject + " is not yet a member of a replica set. Run rs.initiate() on it.");
    }
    Server server = deployment.recognize();
    Release oldest =
        side != Side.SOURCE ? Release.V4_2 : server.isSharded() ? Release.V4_0 : Release.V3_6;
    if (!server.isAtLeast(oldest)) {
      throw new Refusal(subject + " runs a MongoDB older than " + oldest + ". Upgrade it first.");
    }
    if (side != Side.SOURCE && server.secondary() && hello.has("primary")) {
      throw new Refusal(
          subject
              + " is not the primary. Name "
              + hello.get("primary").asString()
              + " in --"
              + side
              + ", or name the whole set with ?replicaSet="
              + hello.text("setName")
              + " and no directConnection.");
    }
    // Read alone, a shard has orphans and only part of each collection.
    if (!server.isSharded()
        && deployment
            .run("admin", Doc.json("{getCmdLineOpts: 1}"))
            .child("parsed")
            .child("sharding")
            .has("clusterRole")) {
      throw new Refusal(
          subject
              + " is one part of a sharded cluster. Give --"
              + side
              + " the address of a mongos.");
    }
    var hosts = new TreeSet<>(hello.strings("hosts"));
    hosts.addAll(deployment.endpoint().connectionString().getHosts());
    List<String> addresses = List.copyOf(hosts);
    return switch (server.kind()) {
      case REPLICA_SET -> {
        Doc config = deployment.run("admin", Doc.json("{replSetGetConfig: 1}")).child("config");
        yield new Identity(
            hex(config.child("settings").get("replicaSetId")), hello.text("setName"), addresses);
      }
      case SHARDED -> {
        Doc version = deployment.findOne("config", Doc.json("{find: 'version'}")).orElseThrow();
        yield new Identity(hex(version.get("clusterId")), "cluster", addresses);
      }
      case STANDALONE -> {
        // It has no id of its own, but this collection is made with its data files.
        Catalog.Entry born =
            new Catalog(deployment)
                .find(new Namespace("admin", "system.version"))
                .orElseThrow(() ->
                    new Refusal(
                        subject
                            + " has no admin.system.version. Set its feature compatibility"
                            + " version."));
        yield new Identity(born.uuid().toString(), "standalone", addresses);
      }
    };
  }

  private static String hex(Field objectId) {
    return HexFormat.of().formatHex(objectId.valueBytes());
  }
}
