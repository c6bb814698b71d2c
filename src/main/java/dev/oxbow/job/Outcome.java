package dev.oxbow.job;

/**
 * How a job's process ended, if it did not fail.
 *
 * @param finished false if it was stopped with work left that it had been asked to finish
 */
public record Outcome(Status status, boolean finished) {}
