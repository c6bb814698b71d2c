package dev.oxbow.select;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.oxbow.failure.Refusal;
import dev.oxbow.flow.Namespace;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class SelectionTest {
  @ParameterizedTest
  @CsvSource({
    "shop, shop.a.b, true",
    "shop, shopping.a, false",
    "shop.a, shop.a.b, false",
    "shop.a.b, shop.a.b, true",
    "shop.a.b, shop.aXb, false",
    "*.b, shop.a.b, false",
    "s*p.*b, shop.a.b, true",
    "shop.?, shop.😀, true",
    "shop.?, shop.ab, false",
    "shop.a*b*c, shop.abcbc, true",
    "shop.(a)+, shop.(a)+, true",
    "' shop.a ', shop.a, true",
    "Shop, shop.a, false",
    "*, admin.a, false",
    "*, config.a, false",
    "*, local.a, false",
    "*, __oxbow.jobs, false",
    "*, shop.system.profile, false",
    "*, shop.system.js, true"
  })
  void include(String pattern, String namespace, boolean selected) {
    assertThat(
            Selection.of(List.of(pattern), List.of(), List.of())
                .contains(Namespace.parse(namespace)))
        .isEqualTo(selected);
  }

  @Test
  void excludeWinsAndDoesNotHideTheRestOfItsDatabase() {
    var selection = Selection.of(List.of("shop.logs", "shop.orders"), List.of("*.log*"), List.of());
    assertThat(selection.contains(Namespace.parse("shop.logs"))).isFalse();
    assertThat(selection.contains(Namespace.parse("shop.orders"))).isTrue();
    assertThat(selection.reaches("shop")).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", " ", ".orders", "shop."})
  void halfAPatternIsRefused(String pattern) {
    assertThatThrownBy(() -> NamespacePattern.parse(pattern)).isInstanceOf(Refusal.class);
  }
}
