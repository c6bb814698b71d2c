/** Carries a trail's frames from one machine to another. */
@NullMarked
package dev.oxbow.tunnel;

import org.jspecify.annotations.NullMarked;
