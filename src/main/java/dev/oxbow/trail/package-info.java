/** The format of the trail, and its files. docs/trail.md describes it. */
@NullMarked
package dev.oxbow.trail;

import org.jspecify.annotations.NullMarked;
