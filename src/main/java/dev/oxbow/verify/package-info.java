/** Compares a target with its source while both change, and repairs what differs. */
@NullMarked
package dev.oxbow.verify;

import org.jspecify.annotations.NullMarked;
