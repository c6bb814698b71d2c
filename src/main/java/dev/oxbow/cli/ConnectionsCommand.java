package dev.oxbow.cli;

import dev.oxbow.connections.Connections;
import dev.oxbow.failure.Refusal;
import dev.oxbow.job.Home;
import dev.oxbow.mongo.Endpoint;
import java.io.BufferedReader;
import java.io.IOException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Callable;
import java.util.stream.Stream;
import org.snakeyaml.engine.v2.api.YamlUnicodeReader;
import picocli.CommandLine.Command;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

@Command(
    name = "connections",
    description = "Keep connection strings in an encrypted keystore, to use as @NAME.",
    subcommands = {
      ConnectionsCommand.Add.class,
      ConnectionsCommand.Listing.class,
      ConnectionsCommand.Remove.class
    })
final class ConnectionsCommand {
  private static Connections connections() {
    return Home.fromEnvironment().connections();
  }

  @Command(
      name = "add",
      description = {
        "Store one. Write it as mongodb://USER@HOST/, and the password is taken from",
        "$OXBOW_PASSWORD, else from a prompt or standard input."
      })
  static final class Add implements Callable<Integer> {
    @Parameters(index = "0", paramLabel = "NAME")
    private String name = "";

    @Parameters(index = "1", paramLabel = "URI")
    private String uri = "";

    @Option(names = "--replace", description = "Overwrite one of the same name.")
    private boolean replace;

    @Override
    public Integer call() throws IOException {
      if (!replace && connections().has(name)) {
        throw new Refusal(
            "There is a connection named " + name + ". Add --replace, or choose another name.");
      }
      String whole =
          Endpoint.wantsPassword(uri)
              ? Endpoint.withPassword(Endpoint.withRoomForPassword(uri), password())
              : uri;
      connections().add(name, whole);
      System.out.println(
          "Stored "
              + Connections.shown(whole)
              + ". Use it as @"
              + name.replaceFirst("^@", "")
              + ".");
      return ExitCode.DONE;
    }

    private static String password() throws IOException {
      String given = System.getenv("OXBOW_PASSWORD");
      if (given == null) {
        var terminal = Terminal.find();
        given =
            terminal.isPresent()
                ? Optional.ofNullable(terminal.get().readPassword("Password: "))
                    .map(String::new)
                    .orElse(null)
                : new BufferedReader(new YamlUnicodeReader(System.in)).readLine();
      }
      if (given == null || given.isEmpty()) {
        throw new Refusal(
            "The connection's password is missing. Type it, pipe it in, or set OXBOW_PASSWORD.");
      }
      return given;
    }
  }

  @Command(name = "list", description = "List them, without their passwords.")
  static final class Listing implements Callable<Integer> {
    @Override
    public Integer call() {
      Text.table(
          Stream.concat(
                  Stream.of(List.of("NAME", "ADDRESS")),
                  connections().list().stream()
                      .map(entry -> List.of(entry.name(), entry.address())))
              .toList());
      return ExitCode.DONE;
    }
  }

  @Command(name = "remove", description = "Forget one.")
  static final class Remove implements Callable<Integer> {
    @Parameters(paramLabel = "NAME")
    private String name = "";

    @Override
    public Integer call() throws IOException {
      connections().remove(name);
      System.out.println("Removed " + name + ".");
      return ExitCode.DONE;
    }
  }
}
