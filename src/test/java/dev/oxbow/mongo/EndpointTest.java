package dev.oxbow.mongo;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.oxbow.failure.Refusal;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class EndpointTest {
  @ParameterizedTest
  @ValueSource(
      strings = {
        "mongodb://u:SEC@RET@localhost",
        "mongodb://u:SEC/RET@localhost",
        "mongodb://u:123/SECRET@localhost",
        "mongodb://u:SEC?RET@localhost",
        "mongodb://u:x@SEC/RET@localhost",
        "mongodb://u:SEC:RET@localhost",
        "mongodb://u:SEC%RET@localhost",
        "mongodb://u:SECRET",
        "mongodb://u:SECRETlocalhost:27017/",
        "mongodb://u:SECRET@localhost:port",
        "mongodb://u:SECRET@",
        "mongo://u:SECRET@localhost",
        "u:SECRET@localhost",
        "mongodb://u:SECRET@localhost/?authMechanism=none",
        "mongodb://localhost/?proxyPassword=SECRET"
      })
  void malformedStringIsRefusedWithoutItsSecret(String uri) {
    assertThatThrownBy(() -> Endpoint.parse(Side.SOURCE, uri))
        .isInstanceOf(Refusal.class)
        .message()
        .contains("source")
        .doesNotContain("SEC", "RET", "u:sec", "123");
  }

  @Test
  void textFormHidesSecretsAndTakesThePasswordBack() {
    String saved =
        Endpoint.parse(Side.TARGET, " mongodb://u:p%40@localhost:1/?appName=@app@\n").toString();
    assertThat(saved).isEqualTo("mongodb://u:***@localhost:1/?appName=@app@");
    assertThat(Endpoint.lacksSecret(saved)).isTrue();

    String whole = Endpoint.withPassword(saved, "p@:/% +***");
    assertThat(Endpoint.lacksSecret(whole)).isFalse();
    assertThat(Endpoint.parse(Side.TARGET, whole).connectionString().getPassword())
        .isEqualTo("p@:/% +***".toCharArray());
    assertThat(
            Endpoint.parse(
                Side.TARGET, "mongodb://localhost/?tlsCertificateKeyFilePassword=x&tls=true"))
        .hasToString("mongodb://localhost/?tlsCertificateKeyFilePassword=***&tls=true");
  }
}
