/** The two ends of a tunnel: a source into a trail, and a trail into a target. */
@NullMarked
package dev.oxbow.relay;

import org.jspecify.annotations.NullMarked;
