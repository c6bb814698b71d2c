package dev.oxbow.job;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** A job's files as format 1 stores them. Every later release must read them whole. */
class JobFilesTest {
  private static final String JOB =
      """
      {"format":1,"name":"j","source":"mongodb://u:***@a","target":"mongodb://b",
      "sourceIdentity":{"id":"1","setName":"a","hosts":["a:1"]},
      "targetIdentity":{"id":"2","setName":"b","hosts":["b:1"]},
      "includes":["shop.*"],"excludes":[],"renames":["shop.*=new.*"],"mode":"ALL","until":"PT1H","strict":true,"parallelism":8,
      "conduct":{"ddl":{"others":"APPLY","drops":"SKIP"},"accounts":"ALL","delay":"PT2H","rate":"20MB/s","maxLoad":100,"merge":true,"twoWay":false,"trail":{"directory":"/t","limit":1048576}},
      "mirror":"mongodb://c/a.b"}\
      """
          .replace("\n", "");

  private static final String STATUS =
      """
      {"format":1,"name":"j","phase":"done","running":false,"lagSeconds":null,"consistent":true,
      "readyForCutover":false,"waitingOn":null,"copied":5,"total":5,"applied":2,"dirtyKeys":0,"drifted":1,
      "checkpoint":"7:2","checkpointTime":"1970-01-01T00:00:07Z","oldestOplog":"1:1",
      "oldestOplogTime":"1970-01-01T00:00:01Z","updatedAt":"1970-01-01T00:00:08Z","warnings":["w"],
      "verification":{"finishedAt":"1970-01-01T00:00:08Z","equal":false,"differences":1,"allowsCutover":true},
      "cutover":{"waitingOn":"the job to run","fenced":[],"done":false,"heldSeconds":null,"lateWrites":null},"conflicts":3,"stalled":false,"trail":{"bytes":9,"headroomSeconds":6},"collections":[
      {"namespace":"shop.a","phase":"catching-up","copied":5,"total":5,"applied":2,"dirtyKeys":0,"indexes":1,"changes":{"inserts":1,"updates":1,"deletes":0},"counts":{"source":5,"target":5,"sourceBytes":90}}]}\
      """
          .replace("\n", "");

  @TempDir Path directory;

  @Test
  void formatOneOpensWhole() throws Exception {
    Files.writeString(directory.resolve("job.json"), JOB);
    Files.writeString(directory.resolve("status.json"), STATUS);
    var files = new JobFiles("j", directory);
    assertThat(Json.compact(files.saved())).isEqualTo(JOB);
    assertThat(Json.compact(files.status())).isEqualTo(STATUS);

    String past =
        "{'format':1,'periods':[{'phase':'copying','from':7}],'moments':[{'at':7,'copied':1,'applied':2,'lagSeconds':0.5,'headroomSeconds':9}]}"
            .replace('\'', '"');
    Files.writeString(directory.resolve("chronicle.json"), past);
    assertThat(Json.compact(files.chronicle())).isEqualTo(past);
    Path snapshot =
        Files.writeString(
            directory.resolve("snapshot"),
            "{\"format\":1,\"takenAt\":\"1970-01-01T00:00:09Z\",\"job\":%s,\"status\":%s,\"chronicle\":%s,\"verdict\":null}"
                .formatted(JOB, STATUS, past));
    assertThat(snapshot).hasContent(Json.compact(Snapshot.read(snapshot)));

    String switched =
        "{'format':1,'from':'1','reverse':true,'fenced':['1'],'end':{'timestamp':7,'operations':2,'heldSeconds':0.5}}"
            .replace('\'', '"');
    Files.writeString(directory.resolve("cutover.json"), switched);
    assertThat(Json.compact(files.switchover())).isEqualTo(switched);
    assertThat(files.status().cutover())
        .isEqualTo(new Status.Cutover(null, List.of("source"), true, 0.5, null));
  }

  @Test
  void newerOrDamagedFileIsNamed() throws Exception {
    var files = new JobFiles("j", directory);
    Files.writeString(directory.resolve("job.json"), "{\"format\": 999}");
    assertThatThrownBy(files::saved).hasMessageContainingAll("job.json", "newer Oxbow");
    Files.writeString(directory.resolve("job.json"), JOB.substring(0, 40));
    assertThatThrownBy(files::saved).hasMessageContainingAll("job.json", "damaged");
  }
}
