/** Which collections a job moves. */
@NullMarked
package dev.oxbow.select;

import org.jspecify.annotations.NullMarked;
