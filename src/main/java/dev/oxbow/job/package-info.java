/** A job's life: the checks before it, its runs, its status and its removal. */
@NullMarked
package dev.oxbow.job;

import org.jspecify.annotations.NullMarked;
