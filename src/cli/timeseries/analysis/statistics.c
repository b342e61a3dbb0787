#include "cli/timeseries/analysis/statistics.h"

#include <stdint.h>

// Quickselect with Hoare's partition. Pseudo-random pivots keep sawteeth and other regular
// patterns away from the quadratic case.
double numbers_select(GArray *numbers, size_t rank) {
  if (numbers->len == 0) return 0;
  double *values = numbers_data(numbers);
  uint64_t random_state = 1;
  for (ptrdiff_t first = 0, last = (ptrdiff_t)numbers->len - 1; first < last;) {
    random_state = random_state * 6364136223846793005 + 1442695040888963407;
    double pivot = values[first + (((random_state >> 32) * (uint64_t)(last - first + 1)) >> 32)];
    ptrdiff_t left = first, right = last;
    while (left <= right) {
      while (values[left] < pivot) left++;
      while (values[right] > pivot) right--;
      if (left > right) break;
      double swapped = values[left];
      values[left++] = values[right];
      values[right--] = swapped;
    }
    if (right < (ptrdiff_t)rank) first = left;
    if (left > (ptrdiff_t)rank) last = right;
  }
  return values[rank];
}

double numbers_get_quantile(GArray *numbers, double fraction) {
  return numbers_select(numbers, (size_t)lround(fraction * ((double)numbers->len - 1)));
}

double numbers_get_median(GArray *numbers) {
  size_t middle = numbers->len / 2;
  double upper = numbers_select(numbers, middle);
  return numbers->len % 2 ? upper : (numbers_select(numbers, middle - 1) + upper) / 2;
}

double numbers_get_mad(GArray *numbers) {
  constexpr double NORMAL_SCALE =
      1.482602218505602; // 1 / the normal distribution's 75th percentile
  double median = numbers_get_median(numbers);
  g_autoptr(GArray) deviations = numbers_new();
  for (size_t i = 0; i < numbers->len; i++)
    numbers_add(deviations, fabs(numbers_data(numbers)[i] - median));
  return NORMAL_SCALE * numbers_get_median(deviations);
}

double values_get_range(const double *values, size_t count) {
  double minimum = INFINITY, maximum = -INFINITY;
  for (size_t i = 0; i < count; i++) {
    minimum = MIN(minimum, values[i]);
    maximum = MAX(maximum, values[i]);
  }
  return maximum - minimum;
}
