package dev.oxbow.copy;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Namespace;
import dev.oxbow.mongo.Commands;
import dev.oxbow.mongo.Deployment;
import java.util.regex.Pattern;

/** Asks the source how it would evaluate a filter. */
public final class Filters {
  private static final Pattern COLLECTION_SCAN = Pattern.compile("\"stage\": \"COLLSCAN\"");

  private Filters() {}

  /** Fails as the source does, if the filter is not valid. */
  public static boolean hasIndex(Deployment source, Namespace name, Doc filter) {
    Doc explain =
        Doc.builder()
            .put("explain", Commands.find(name.collection(), filter).build())
            .put("verbosity", "queryPlanner")
            .build();
    Doc plan = source.run(name.database(), explain).child("queryPlanner").child("winningPlan");
    return !COLLECTION_SCAN.matcher(plan.toString()).find();
  }

  /** Whether an index finds its documents, and they are at most this many. */
  static boolean isSelective(Deployment source, Namespace name, Doc filter, long most) {
    Doc count =
        Doc.builder()
            .put("count", name.collection())
            .put("query", filter)
            .put("limit", most + 1)
            .build();
    return hasIndex(source, name, filter) && source.run(name.database(), count).number("n") <= most;
  }
}
