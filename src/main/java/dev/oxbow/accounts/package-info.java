/** Carries users and roles, with their credentials. */
@NullMarked
package dev.oxbow.accounts;

import org.jspecify.annotations.NullMarked;
