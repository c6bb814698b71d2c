/** Carries writes in both directions between two deployments that both take them. */
@NullMarked
package dev.oxbow.twoway;

import org.jspecify.annotations.NullMarked;
