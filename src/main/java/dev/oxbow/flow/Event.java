package dev.oxbow.flow;

/** What flows from the source to the target, in the source's order. */
public sealed interface Event permits Change, Ddl, Marker {}
