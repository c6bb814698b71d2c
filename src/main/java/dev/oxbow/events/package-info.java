/** Changes for other programs. Event, Target and TargetProvider are the interface for plug-ins. */
@NullMarked
package dev.oxbow.events;

import org.jspecify.annotations.NullMarked;
