package dev.oxbow.connections;

import dev.oxbow.failure.Refusal;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.util.Collections;
import java.util.SortedMap;
import java.util.TreeMap;
import javax.crypto.spec.SecretKeySpec;
import org.jspecify.annotations.Nullable;

/**
 * Named secrets in a PKCS #12 file. Each call reads the file anew, so that processes can share it.
 */
final class Keystore {
  static final String PASSWORD_VARIABLE = "OXBOW_KEYSTORE_PASSWORD";

  /** PKCS #12 wants an algorithm for each secret, and this one takes any length. */
  private static final String ANY_BYTES = "HmacSHA256";

  private final Path file;

  private interface Use<T> {
    T of(KeyStore store, KeyStore.PasswordProtection protection)
        throws IOException, GeneralSecurityException;
  }

  Keystore(Path file) {
    this.file = file;
  }

  SortedMap<String, String> all() {
    return !Files.exists(file)
        ? new TreeMap<>()
        : open((store, protection) -> {
          var secrets = new TreeMap<String, String>();
          for (String name : Collections.list(store.aliases())) {
            if (store.getEntry(name, protection) instanceof KeyStore.SecretKeyEntry entry) {
              secrets.put(
                  name, new String(entry.getSecretKey().getEncoded(), StandardCharsets.UTF_8));
            }
          }
          return secrets;
        });
  }

  /**
   * @param secret null to take the name out
   */
  void put(String name, @Nullable String secret) throws IOException {
    synchronized (Keystore.class) {
      try (var lock =
              FileChannel.open(
                  PrivateFiles.beside(file, ".lock"),
                  StandardOpenOption.CREATE,
                  StandardOpenOption.WRITE);
          var _ = lock.lock()) {
        PrivateFiles.replace(
            file,
            open((store, protection) -> {
              if (secret == null) {
                store.deleteEntry(name);
              } else {
                store.setEntry(
                    name,
                    new KeyStore.SecretKeyEntry(
                        new SecretKeySpec(secret.getBytes(StandardCharsets.UTF_8), ANY_BYTES)),
                    protection);
              }
              var bytes = new ByteArrayOutputStream();
              store.store(bytes, protection.getPassword());
              return bytes.toByteArray();
            }));
      }
    }
  }

  private <T> T open(Use<T> use) {
    try {
      char[] password = password().toCharArray();
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(
          Files.exists(file) ? new ByteArrayInputStream(Files.readAllBytes(file)) : null, password);
      return use.of(store, new KeyStore.PasswordProtection(password));
    } catch (IOException | GeneralSecurityException _) {
      throw new Refusal(
          "The connections in "
              + file
              + " cannot be opened. Set "
              + PASSWORD_VARIABLE
              + " to the password that they were stored with, or put back "
              + keyFile()
              + ".");
    }
  }

  private String password() throws IOException {
    String given = System.getenv(PASSWORD_VARIABLE);
    return given != null ? given : PrivateFiles.secretIn(keyFile());
  }

  /** Outside OXBOW_HOME, so that a copy of that alone gives nothing away. */
  private static Path keyFile() {
    String set = System.getenv("XDG_CONFIG_HOME");
    return (set != null ? Path.of(set) : Path.of(System.getProperty("user.home"), ".config"))
        .resolve("oxbow/keystore-password");
  }
}
