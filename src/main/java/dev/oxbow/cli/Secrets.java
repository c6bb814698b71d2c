package dev.oxbow.cli;

import dev.oxbow.failure.Refusal;
import dev.oxbow.mongo.Endpoint;
import dev.oxbow.mongo.Side;
import dev.oxbow.tunnel.Address;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Gets whole connection strings from the operator. Oxbow stores none with its password. */
final class Secrets {
  private Secrets() {}

  /** From the option, else from the environment, where other users' {@code ps} does not show it. */
  static Optional<Endpoint> given(Side side, @Nullable String option) {
    return textOf(side, option).map(uri -> Endpoint.parse(side, uri));
  }

  /** Present if what is given is not a MongoDB connection string. */
  static Optional<Address> address(Side side, @Nullable String option) {
    return textOf(side, option).flatMap(Address::parse);
  }

  private static Optional<String> textOf(Side side, @Nullable String option) {
    return Optional.ofNullable(option).or(() -> Optional.ofNullable(System.getenv(variable(side))));
  }

  static Endpoint required(Side side, @Nullable String option) {
    return given(side, option)
        .orElseThrow(() ->
            new Refusal(
                "The "
                    + side
                    + " is missing. Give --"
                    + side
                    + " URI, or set "
                    + variable(side)
                    + "."));
  }

  /** For a job that has run before: its saved string will do, unless that lacks a password. */
  static Endpoint orSaved(Side side, @Nullable String option, String saved) {
    if (option == null && !Endpoint.lacksSecret(saved)) {
      return Endpoint.parse(side, saved);
    }
    return given(side, option)
        .orElseGet(() -> {
          String whole =
              Terminal.find()
                  .map(console -> console.readPassword("Password for %s: ", saved))
                  .map(typed -> Endpoint.withPassword(saved, new String(typed)))
                  .orElse(saved);
          if (Endpoint.lacksSecret(whole)) {
            throw new Refusal(
                "Oxbow stores no passwords. Give the whole of "
                    + saved
                    + " with --"
                    + side
                    + ", or in "
                    + variable(side)
                    + ".");
          }
          return Endpoint.parse(side, whole);
        });
  }

  static @Nullable String maskKey(@Nullable String option) {
    return option != null ? option : System.getenv("OXBOW_MASK_KEY");
  }

  private static String variable(Side side) {
    return "OXBOW_" + side.name();
  }
}
