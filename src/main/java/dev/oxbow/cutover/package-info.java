/** What a switch needs of the old source: a fence, quiet, and a look at later writes. */
@NullMarked
package dev.oxbow.cutover;

import org.jspecify.annotations.NullMarked;
