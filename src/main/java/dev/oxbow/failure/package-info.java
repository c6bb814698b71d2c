/** The three ways in which work ends early: refused, halted, or to be retried. */
@NullMarked
package dev.oxbow.failure;

import org.jspecify.annotations.NullMarked;
