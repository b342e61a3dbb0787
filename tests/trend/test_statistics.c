// The order statistics against a sorted copy.
#include "../inspect/unit.h"
#include "cli/timeseries/analysis/statistics.h"

static int compare_numbers(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) -
         (*(const double *)left < *(const double *)right);
}

// A small range of values gives many duplicates.
static GArray *generate_numbers(int count) {
  GArray *numbers = numbers_new();
  int range = g_random_int_range(1, 2 * count + 1);
  for (int i = 0; i < count; i++) numbers_add(numbers, g_random_int_range(0, range));
  return numbers;
}

TEST(selection_and_median_match_a_sorted_copy) {
  for (int round = 0; round < 5000; round++) {
    int count = g_random_int_range(1, 60), rank = g_random_int_range(0, count);
    g_autoptr(GArray) numbers = generate_numbers(count);
    g_autoptr(GArray) sorted = g_array_copy(numbers);
    g_array_sort(sorted, compare_numbers);
    const double *expected = numbers_data(sorted);
    assert_true(numbers_select(numbers, rank) == expected[rank]);
    assert_true(numbers_get_median(numbers) ==
                (expected[(count - 1) / 2] + expected[count / 2]) / 2);
  }
}

TEST(the_median_of_five_matches_selection) {
  for (int round = 0; round < 5000; round++) {
    g_autoptr(GArray) numbers = generate_numbers(5);
    const double *values = numbers_data(numbers);
    double median = median_of_five(values[0], values[1], values[2], values[3], values[4]);
    assert_true(median == numbers_select(numbers, 2));
  }
}

TEST(the_mad_ignores_an_outlier_and_is_zero_for_no_values) {
  g_autoptr(GArray) numbers = numbers_new();
  assert_true(numbers_get_mad(numbers) == 0 && numbers_get_quantile(numbers, 0.5) == 0);
  g_array_append_vals(numbers, ((double[]){1, 2, 4, 6, 1000}), 5);
  assert_true(fabs(numbers_get_mad(numbers) - 2 * 1.4826) < 1e-4);
}

int main(void) {
  g_random_set_seed(1);
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(selection_and_median_match_a_sorted_copy),
      cmocka_unit_test(the_median_of_five_matches_selection),
      cmocka_unit_test(the_mad_ignores_an_outlier_and_is_zero_for_no_values),
  };
  return cmocka_run_group_tests(tests, nullptr, nullptr);
}
