// Sizes and escaped text.
#include "unit.h"

#include "cli/support/size.h"
#include "cli/support/text.h"

#include <stdlib.h>

TEST(sizes_are_shown_to_three_digits) {
  assert_string_equal(size_format(0).text, "0 B");
  assert_string_equal(size_format(1536).text, "1.50 KiB");
  assert_string_equal(size_format(-(340 << 20)).text, "-340 MiB");
  assert_string_equal(size_format((1 << 20) - 1).text, "1.00 MiB");
  assert_string_equal(size_format(INT64_MAX).text, "8 EiB");
}

TEST(sizes_are_read_as_people_type_them) {
  uint64_t bytes;
  const char *const spellings[] = {"1536m", "1.5G", " 1.5 GiB ", "1536MB", "1536Mi", "1610612736"};
  for (size_t i = 0; i < G_N_ELEMENTS(spellings); i++) {
    assert_true(size_parse(spellings[i], &bytes, nullptr));
    assert_int_equal(bytes, 1536 << 20);
  }
  const char *const mistakes[] = {"", "m", "-1", "1,5g", "1x", "1e9", "9e", "nan", "\xff"};
  for (size_t i = 0; i < G_N_ELEMENTS(mistakes); i++)
    assert_false(size_parse(mistakes[i], &bytes, nullptr));
}

TEST(a_shown_size_reads_back_within_its_precision) {
  g_random_set_seed(1);
  for (int round = 0; round < 20000; round++) {
    int64_t size =
        (int64_t)g_random_int() << g_random_int_range(0, 30) >> g_random_int_range(0, 30);
    uint64_t bytes;
    assert_true(size_parse(size_format(size).text, &bytes, nullptr));
    assert_true(llabs((int64_t)bytes - size) <=
                size / 199 + (size > 1024)); // Parsing drops a fraction of a byte.
  }
}

TEST(escaping_keeps_letters_and_drops_controls) {
  g_autofree char *text = text_escape("é漢\x1b\xc2\x9b\xe2\x80\xae\xff");
  assert_string_equal(text, "é漢\\x1b\\xc2\\x9b\\xe2\\x80\\xae\\xff");
  assert_int_equal(text_get_width("é漢"), 3);
}

TEST(any_bytes_become_valid_text_that_fits) {
  const char *const pieces[] = {"a", "漢", "\xcc\x81", "\n", "\xe6", "\xbc", "\xf4\x90", "\x7f"};
  for (int round = 0; round < 2000; round++) {
    g_autoptr(GString) bytes = g_string_new(nullptr);
    for (int i = g_random_int_range(0, 20); i > 0; i--)
      g_string_append(bytes, pieces[g_random_int_range(0, G_N_ELEMENTS(pieces))]);
    size_t width = (size_t)g_random_int_range(0, 30);
    g_autofree char *escaped = text_escape(bytes->str);
    g_autofree char *text = text_shorten(escaped, width);
    assert_true(g_utf8_validate(text, -1, nullptr));
    assert_true(text_get_width(text) <= width);
    for (const char *at = text; *at; at++) assert_false(g_ascii_iscntrl(*at));
  }
}

int main(void) {
  g_random_set_seed(1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(sizes_are_shown_to_three_digits),
      cmocka_unit_test(sizes_are_read_as_people_type_them),
      cmocka_unit_test(a_shown_size_reads_back_within_its_precision),
      cmocka_unit_test(escaping_keeps_letters_and_drops_controls),
      cmocka_unit_test(any_bytes_become_valid_text_that_fits),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
