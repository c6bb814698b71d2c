/** A job's stored state, in the target's {@code __oxbow} database. */
@NullMarked
package dev.oxbow.ledger;

import org.jspecify.annotations.NullMarked;
