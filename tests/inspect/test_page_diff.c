// The pattern found in a page, against the pattern that was put there.
#include "unit.h"

#include "cli/process/sharing/page_diff.h"

#include <glib.h>

enum { PAGE_BYTES = 4096, ROUNDS = 500 };
static const uint8_t parent[PAGE_BYTES];

static size_t random_between(size_t lowest, size_t highest) {
  return (size_t)g_random_int_range((int)lowest, (int)highest + 1);
}

static void assert_stride(const uint8_t *worker, size_t stride) {
  size_t differing = 0;
  for (size_t i = 0; i < PAGE_BYTES; i++) differing += worker[i] != 0;
  PageDiff diff = page_compare(parent, worker, PAGE_BYTES);
  assert_int_equal(diff.differing_bytes, differing);
  assert_int_equal(diff.stride_bytes, stride);
  assert_int_equal(diff.pattern, PATTERN_STRIDED);
}

TEST(a_mark_in_every_object_of_any_size) {
  for (size_t stride = 4; stride <= MAX_STRIDE_BYTES; stride++) {
    uint8_t worker[PAGE_BYTES] = {0};
    for (size_t at = random_between(0, stride - 1); at < PAGE_BYTES; at += stride) worker[at] = 1;
    assert_stride(worker, stride);
  }
}

TEST(a_count_in_half_of_the_objects) {
  for (int round = 0; round < ROUNDS; round++) {
    uint8_t worker[PAGE_BYTES] = {0};
    size_t stride = 8 * random_between(2, 10);
    for (size_t at = 0; at < PAGE_BYTES; at += stride) worker[at] = random_between(0, 1);
    assert_stride(worker, stride);
  }
}

TEST(two_fields_of_every_object_with_noise) {
  for (int round = 0; round < ROUNDS; round++) {
    uint8_t worker[PAGE_BYTES] = {0};
    size_t stride = 8 * random_between(6, 25);
    for (size_t at = 0; at + 8 < PAGE_BYTES; at += stride) worker[at] = worker[at + 8] = 1;
    for (int i = 0; i < 3; i++) worker[random_between(0, PAGE_BYTES - 1)] = 1;
    assert_stride(worker, stride);
  }
}

TEST(random_writes_and_solid_runs_have_no_stride) {
  int strided = 0;
  for (int round = 0; round < ROUNDS; round++) {
    uint8_t scattered[PAGE_BYTES] = {0};
    for (size_t i = random_between(1, 600); i > 0; i--)
      scattered[random_between(0, PAGE_BYTES - 1)] = 1;
    strided += page_compare(parent, scattered, PAGE_BYTES).pattern != PATTERN_SCATTERED;
    uint8_t run[PAGE_BYTES] = {0};
    for (size_t at = random_between(0, 2000), end = at + random_between(1, 1000); at < end; at++)
      run[at] = 1;
    assert_int_equal(page_compare(parent, run, PAGE_BYTES).pattern, PATTERN_SCATTERED);
  }
  assert_in_range(strided, 0, ROUNDS / 100);
}

int main(void) {
  g_random_set_seed(1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_mark_in_every_object_of_any_size),
      cmocka_unit_test(a_count_in_half_of_the_objects),
      cmocka_unit_test(two_fields_of_every_object_with_noise),
      cmocka_unit_test(random_writes_and_solid_runs_have_no_stride),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
