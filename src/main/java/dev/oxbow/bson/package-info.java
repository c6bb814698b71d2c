/** BSON as bytes: read, compared and written without decoding a value. */
@NullMarked
package dev.oxbow.bson;

import org.jspecify.annotations.NullMarked;
