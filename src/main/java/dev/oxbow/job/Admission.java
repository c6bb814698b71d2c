package dev.oxbow.job;

import dev.oxbow.flow.Position;
import dev.oxbow.ledger.CollectionRecord;
import dev.oxbow.ledger.JobRecord;
import java.util.List;

/**
 * A request that has passed every check.
 *
 * @param collections those that a new job begins with; a resumed job has its own on record
 * @param notices what the operator should know before it begins
 */
record Admission(
    JobRecord job, Position start, List<CollectionRecord> collections, List<String> notices) {}
