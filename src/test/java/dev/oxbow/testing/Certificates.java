package dev.oxbow.testing;

import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/** A throwaway certificate authority that writes PEM files. */
public final class Certificates {
  private static final X500Name ISSUER = new X500Name("CN=authority");

  public final Path authority;
  private final Path directory;
  private final KeyPair signer = keys();

  public Certificates(Path directory) throws Exception {
    this.directory = directory;
    authority = write("authority", ISSUER, signer);
  }

  /** A certificate for the loopback address, with its key. */
  public Path issue(String name, String organization) throws Exception {
    return write(name, new X500Name("O=" + organization + ",CN=" + name), keys());
  }

  private static KeyPair keys() throws GeneralSecurityException {
    var generator = KeyPairGenerator.getInstance("RSA");
    generator.initialize(2048);
    return generator.generateKeyPair();
  }

  private Path write(String name, X500Name subject, KeyPair keys) throws Exception {
    boolean isAuthority = subject.equals(ISSUER);
    Instant now = Instant.now();
    var certificate =
        new JcaX509v3CertificateBuilder(
                ISSUER,
                BigInteger.valueOf(System.nanoTime()),
                Date.from(now.minusSeconds(3600)),
                Date.from(now.plusSeconds(86_400)),
                subject,
                keys.getPublic())
            .addExtension(Extension.basicConstraints, true, new BasicConstraints(isAuthority))
            .addExtension(
                Extension.subjectAlternativeName,
                false,
                new GeneralNames(new GeneralName(GeneralName.iPAddress, "127.0.0.1")))
            .build(new JcaContentSignerBuilder("SHA256withRSA").build(signer.getPrivate()));
    var text = new StringWriter();
    try (var pem = new JcaPEMWriter(text)) {
      pem.writeObject(certificate);
      if (!isAuthority) {
        pem.writeObject(keys.getPrivate());
      }
    }
    return Files.writeString(directory.resolve(name + ".pem"), text.toString());
  }
}
