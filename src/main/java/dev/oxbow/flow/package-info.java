/** What travels from the source to the target, and the bounded channels that carry it. */
@NullMarked
package dev.oxbow.flow;

import org.jspecify.annotations.NullMarked;
