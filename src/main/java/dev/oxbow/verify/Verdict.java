package dev.oxbow.verify;

import java.util.List;
import java.util.stream.Stream;

/**
 * What a verification found, as {@code verify --json} prints it. docs/verifying.md describes each
 * field.
 *
 * @param differences the first of them
 * @param blocking how many of them stand in the way of a cutover
 * @param unchecked what could not be compared, each with its cause
 * @param unsettled the documents that changed too fast to be compared
 */
public record Verdict(
    boolean equal,
    boolean byValue,
    String fullPassBegan,
    String finishedAt,
    int collections,
    long documentsScanned,
    long documentsRechecked,
    long differenceCount,
    long blocking,
    List<Difference> differences,
    boolean catalogSettled,
    long unsettled,
    List<String> unchecked,
    long repaired,
    List<String> notes) {

  /** Whether nothing is known against a cutover. Its own last check settles the busy documents. */
  public boolean allowsCutover() {
    return blocking == 0 && catalogSettled;
  }

  Verdict afterRepairs(long scannedFirst, long count, List<String> moreNotes) {
    return new Verdict(
        equal,
        byValue,
        fullPassBegan,
        finishedAt,
        collections,
        Math.max(scannedFirst, documentsScanned),
        documentsRechecked,
        differenceCount,
        blocking,
        differences,
        catalogSettled,
        unsettled,
        unchecked,
        count,
        Stream.concat(notes.stream(), moreNotes.stream()).distinct().toList());
  }
}
