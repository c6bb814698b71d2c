/** The command line. It parses and prints, and leaves every decision to the job. */
@NullMarked
package dev.oxbow.cli;

import org.jspecify.annotations.NullMarked;
