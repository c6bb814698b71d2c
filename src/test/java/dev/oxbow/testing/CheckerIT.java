package dev.oxbow.testing;

import static org.assertj.core.api.Assertions.assertThat;

import com.mongodb.client.MongoDatabase;
import java.util.List;
import org.bson.BsonDocument;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Every scenario rests on the checker, so it has to be seen to fail. */
class CheckerIT {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "{update: 'c', updates: [{q: {}, u: {a: 1.0, b: 2}}]}",
        "{update: 'c', updates: [{q: {}, u: {b: 2, a: 1}}]}",
        "{insert: 'c', documents: [{_id: 2}]}",
        "{delete: 'c', deletes: [{q: {}, limit: 0}]}",
        "{createIndexes: 'c', indexes: [{key: {a: 1}, name: 'a'}]}",
        "{collMod: 'c', validator: {a: 1}}",
        "{create: 'extra'}"
      })
  void findsOneDifference(String command) {
    MongoDatabase left = Cluster.source().client.getDatabase("checked");
    MongoDatabase right = Cluster.target().client.getDatabase("checked");
    for (MongoDatabase side : List.of(left, right)) {
      side.drop();
      side.runCommand(BsonDocument.parse("{insert: 'c', documents: [{_id: 1, a: 1, b: 2}]}"));
    }
    assertThat(Checker.differences(left, right)).isEmpty();
    right.runCommand(BsonDocument.parse(command));
    assertThat(Checker.differences(left, right)).hasSize(1);
  }
}
