package dev.oxbow.events;

import java.io.IOException;
import java.net.URI;

/** A plug-in, found by {@link java.util.ServiceLoader} on the path in {@code OXBOW_PLUGINS}. */
public interface TargetProvider {
  /** What its addresses have before {@code ://}, in lower case. */
  String scheme();

  Target open(URI address) throws IOException;
}
