/** Connection strings that Oxbow keeps, and the servers that it provisions. */
@NullMarked
package dev.oxbow.connections;

import org.jspecify.annotations.NullMarked;
