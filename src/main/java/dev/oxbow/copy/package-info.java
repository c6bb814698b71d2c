/** Reads collections from the source in parallel, resumable ranges. */
@NullMarked
package dev.oxbow.copy;

import org.jspecify.annotations.NullMarked;
