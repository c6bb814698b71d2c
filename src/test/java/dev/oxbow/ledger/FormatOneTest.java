package dev.oxbow.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Range;
import org.junit.jupiter.api.Test;

/** Ledger documents as format 1 stores them. Every later release must read each one whole. */
class FormatOneTest {
  private static Doc stored(String json) {
    return Doc.json(
        json.replace("ID", "{$uuid: '00112233-4455-6677-8899-aabbccddeeff'}")
            .replace("TS", "{$timestamp: {t: 7, i: 2}}"));
  }

  @Test
  void job() {
    Doc fields =
        stored(
            """
            {format: 1, source: {id: 'ab', setName: 'rs', hosts: ['a:1']}, includes: ['shop.*'],
             excludes: ['shop.log'], surveyedAt: TS, from: {text: '2h ago', ts: TS}}\
            """);
    assertThat(JobRecord.fromDoc(fields.without().put("_id", "job").build()).fields().build())
        .isEqualTo(fields);
    assertThatThrownBy(() -> JobRecord.fromDoc(Doc.json("{_id: 'job', format: 999}")))
        .hasMessageContaining("newer Oxbow");
  }

  @Test
  void checkpoint() {
    Doc checkpoint =
        stored(
            """
            {position: {ts: TS, operations: 3}, applied: {$numberLong: '9'},
             plan: {id: ID, to: {ts: TS, operations: 2147483647}, lanes: 4},
             pendingDdl: {database: 'shop', command: {drop: 'log'}}}\
            """);
    assertThat(Checkpoint.fromDoc(checkpoint).toDoc()).isEqualTo(checkpoint);
    assertThat(Checkpoint.fromDoc(checkpoint).furthest()).isEqualTo(Position.after(7L << 32 | 2));
  }

  @Test
  void collection() {
    Doc collection =
        stored(
            """
            {_id: ID, job: 'job', spec: {id: ID, sourceUuid: ID, namespace: 'shop.a.b', options: {validator: {a: 1}},
             indexes: [{v: 2, key: {at: 1}, name: 'at', expireAfterSeconds: 60}]},
             targetUuid: ID, origin: 'FOUND_EMPTY', stage: 'COPYING'}\
            """);
    assertThat(CollectionRecord.fromDoc(collection).toDoc("job")).isEqualTo(collection);
  }

  @Test
  void rangeAndDirtyKeys() {
    Doc range =
        stored("{min: null, max: 'z', last: 1.5, documents: {$numberLong: '2'}, done: false}");
    assertThat(Range.fromDoc(range).toDoc()).isEqualTo(range);
    Doc dirty = stored("{_id: ID, collection: ID, keys: [6, 6.0, {a: 1}]}");
    assertThat(Marker.Dirty.fromDoc(dirty).toDoc()).isEqualTo(dirty);
  }
}
