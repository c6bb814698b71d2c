/** What is looked at before a job writes: rights, health, features and the selection. */
@NullMarked
package dev.oxbow.check;

import org.jspecify.annotations.NullMarked;
