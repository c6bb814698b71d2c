/** A whole migration between two throwaway servers. */
@NullMarked
package dev.oxbow.demo;

import org.jspecify.annotations.NullMarked;
