/** Connections, commands and cursors on either deployment. */
@NullMarked
package dev.oxbow.mongo;

import org.jspecify.annotations.NullMarked;
