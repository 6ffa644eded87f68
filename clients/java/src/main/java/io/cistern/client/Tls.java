package io.cistern.client;

import java.nio.file.Path;

/**
 * PEM files, read for each new connection; the key is PKCS #8. Each part may be null: the JVM's own
 * authorities then apply, no certificate is shown, and the address's host is the name to expect.
 */
public record Tls(Path caFile, Path certFile, Path keyFile, String serverName) {
  public Tls {
    if ((certFile == null) != (keyFile == null)) {
      throw Errors.invalid("give certFile and keyFile together");
    }
  }
}
