/** Writes the flow to a MongoDB target. */
@NullMarked
package dev.oxbow.apply;

import org.jspecify.annotations.NullMarked;
