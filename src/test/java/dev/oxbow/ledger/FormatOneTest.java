package dev.oxbow.ledger;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.oxbow.bson.Doc;
import dev.oxbow.flow.Marker;
import dev.oxbow.flow.Position;
import dev.oxbow.flow.Range;
import java.util.Base64;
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
             excludes: ['shop.log'], renames: ['shop.*=new.*'], maskFingerprint: 'f0', merge: true, widened: true,
             feed: 'OPLOG', lanes: 2, leftOut: [ID], surveyedAt: TS, from: {text: '2h ago', ts: TS}}\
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
            {position: {ts: TS, operations: 3}, applied: {$numberLong: '9'}, wasConsistent: true,
             plan: {id: ID, to: {ts: TS, operations: 2147483647}, lanes: 4, bounds: ['a', 'b', 'c']},
             pendingDdl: {subject: 'shop.log', uuid: ID, command: 'EwAAAAJkcm9wAAQAAABsb2cAAA=='}}\
            """);
    assertThat(Checkpoint.fromDoc(checkpoint).pendingDdl().command())
        .isEqualTo(Doc.json("{drop: 'log'}"));

    assertThat(Checkpoint.fromDoc(checkpoint).toDoc()).isEqualTo(checkpoint);
    assertThat(Checkpoint.fromDoc(checkpoint).furthest()).isEqualTo(Position.after(7L << 32 | 2));
  }

  @Test
  void collection() {
    Doc spec =
        stored(
            """
            {id: ID, sourceUuid: ID, sourceName: 'old.b', namespace: 'shop.a.b', options: {validator: {a: 1}},
             indexes: [{v: 2, key: {at: 1}, name: 'at', expireAfterSeconds: 60}], shardKey: {a: 'hashed'}}\
            """);
    Doc collection =
        stored("{_id: ID, job: 'job', namespace: 'shop.a.b'}")
            .without()
            .put("spec", Base64.getEncoder().encodeToString(spec.toByteArray()))
            .addAll(stored("{targetUuid: ID, origin: 'FOUND_EMPTY', stage: 'COPYING'}"))
            .build();

    assertThat(CollectionRecord.fromDoc(collection).toDoc("job")).isEqualTo(collection);
  }

  @Test
  void rangeAndDirtyKeys() {
    Doc range =
        stored(
            "{min: null, max: 'z', last: 1.5, documents: {$numberLong: '2'}, done: false, ordered:"
                + " true}");
    assertThat(Range.fromDoc(range).toDoc()).isEqualTo(range);
    Doc dirty = stored("{_id: ID, collection: ID, keys: [6, 6.0, {a: 1}]}");
    assertThat(Marker.Dirty.fromDoc(dirty).toDoc()).isEqualTo(dirty);
  }

  @Test
  void handover() {
    Doc handover = stored("{kind: 'CUT_OVER', since: {ts: TS, operations: 3}, exact: true}");
    assertThat(Handover.fromDoc(handover).toUpdate().child("$set").child("handover"))
        .isEqualTo(handover);
  }
}
