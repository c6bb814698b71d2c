package dev.oxbow.job;

import dev.oxbow.flow.Position;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.JobRecord;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A request that has passed every check.
 *
 * @param collections those that the job begins with; a resumed job has its own on record
 * @param earlier for a refresh, those that it had
 * @param losses what a refresh deletes on a scale that needs the operator's consent
 * @param reversal present if the job begins by turning around
 * @param afresh whether any checkpoint that it has is to be replaced
 */
record Admission(
    JobRecord job,
    Position start,
    List<CollectionRecord> collections,
    List<CollectionRecord> earlier,
    List<String> losses,
    List<String> notices,
    @Nullable Reversal reversal,
    boolean afresh) {}
