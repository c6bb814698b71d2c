/** Moments and lengths of time, as operators write them. */
@NullMarked
package dev.oxbow.time;

import org.jspecify.annotations.NullMarked;
