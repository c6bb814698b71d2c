/** Finds or installs {@code mongod}, and runs it on this machine. */
@NullMarked
package dev.oxbow.local;

import org.jspecify.annotations.NullMarked;
