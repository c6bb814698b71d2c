/**
 * The web console, its JSON API and the report. They drive jobs, and hold no logic of their own.
 */
@NullMarked
package dev.oxbow.console;

import org.jspecify.annotations.NullMarked;
