/** Reads the source's oplog and catalog, and turns them into the flow's events. */
@NullMarked
package dev.oxbow.capture;

import org.jspecify.annotations.NullMarked;
