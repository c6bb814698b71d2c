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

  @ParameterizedTest
  @CsvSource({
    "shop=new, shop.a.b, new.a.b",
    "shop.a=new.b, shop.a, new.b",
    "shop.a=new, shop.a, new.a",
    "shop.a=new.b, shop.c, shop.c",
    "shop_*=eu_*, shop_fr.a, eu_fr.a",
    "shop.log_*=logs.*, shop.log_x, logs.x",
    "*.*=*_old.v_*, shop.a, shop_old.v_a",
    "shop.*_*=shop.*.*, shop.a_b_c, shop.a.b_c",
    "t*.c=all.c, t1.c, all.c"
  })
  void rename(String rule, String source, String target) {
    assertThat(Selection.of(List.of(), List.of(), List.of(rule)).targetOf(Namespace.parse(source)))
        .hasToString(target);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "a.b",
        "a=b=c",
        "a=admin",
        "a=__oxbow",
        "a=b*",
        "a.b=c.x*",
        "a=b c",
        "a.b=c.system.views"
      })
  void badRenameIsRefused(String rule) {
    assertThatThrownBy(() -> Selection.of(List.of(), List.of(), List.of(rule)))
        .isInstanceOf(Refusal.class);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {filter: {}}                                  | namespace
          {namespace: 'a.b', mask: ['x']}               | unknown setting
          {namespace: 'a.b', masks: 'x'}                | list of field paths
          {namespace: 'a.b', masks: ['x'], Masks: []}   | twice
          {namespace: 'a.b'}, {masks: ['x']}            | closing brace
          {namespace: 'a.b'                             | not valid JSON
          {namespace: 'a.b', drop: ['_id']}             | drops _id
          {namespace: 'a.b', filter: {$where: 'true'}}  | $where
          {namespace: 'a.b', shardKey: {a: -1}}         | shardKey
          """)
  void badJsonIsRefusedWithItsCause(String json, String cause) {
    assertThatThrownBy(() -> Selection.of(List.of(json), List.of(), List.of()))
        .isInstanceOf(Refusal.class)
        .hasMessageContaining(cause);
  }

  @ParameterizedTest
  @CsvSource({
    "*, shop=new, shop.a, new.a",
    "shop, shop=new, shop.a.b, new.a.b",
    "shop, shop.log_*=logs.*, shop.log_1, logs.1",
    "shop, shop.log_*=logs.*, shop.other, shop.other",
    "shop.a, shop=new, shop.a, new.a",
    "shop, shop.a=new, shop.a, new.a",
    "shop_*, shop_*=eu_*, shop_fr.a, eu_fr.a"
  })
  void inverseTakesEachNameBack(String include, String rename, String source, String target) {
    var forward = Selection.of(List.of(include), List.of(), List.of(rename));
    assertThat(forward.targetOf(Namespace.parse(source))).hasToString(target);
    assertThat(forward.mayWriteTo(Namespace.parse(target))).isTrue();
    assertThat(forward.mayWriteTo(Namespace.parse(source))).isEqualTo(source.equals(target));
    assertThat(forward.inverse().contains(Namespace.parse(target))).isTrue();
    assertThat(forward.inverse().targetOf(Namespace.parse(target))).hasToString(source);
  }

  @Test
  void renameThatForgetsPartOfANameHasNoInverse() {
    assertThatThrownBy(() -> Selection.of(List.of(), List.of(), List.of("shop_*=all")).inverse())
        .hasMessageContaining("cannot be reversed");
  }
}
