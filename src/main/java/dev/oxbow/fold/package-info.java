/** Reduces a window of changes to one write per document. */
@NullMarked
package dev.oxbow.fold;

import org.jspecify.annotations.NullMarked;
