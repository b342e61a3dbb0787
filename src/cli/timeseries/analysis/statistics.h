// Descriptive statistics. Each function on a GArray of doubles reorders it, and gives 0 if it is
// empty.
#pragma once

#include <glib.h>
#include <math.h>

static inline GArray *numbers_new(void) {
  return g_array_new(false, false, sizeof(double));
}

static inline void numbers_add(GArray *numbers, double value) {
  g_array_append_val(numbers, value);
}

static inline double *numbers_data(const GArray *numbers) {
  return (double *)(void *)numbers->data;
}

// The value that a sort would put at index `rank`, in expected linear time.
double numbers_select(GArray *numbers, size_t rank);

double numbers_get_quantile(GArray *numbers, double fraction);
double numbers_get_median(GArray *numbers);

// The median absolute deviation, scaled to estimate the standard deviation of normal noise.
double numbers_get_mad(GArray *numbers);

// The maximum minus the minimum.
double values_get_range(const double *values, size_t count);

static inline double median_of_three(double a, double b, double c) {
  return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

// The two middle values of four bracket the median of those four and any fifth.
static inline double median_of_five(double a, double b, double c, double d, double e) {
  return median_of_three(fmax(fmin(a, b), fmin(c, d)), fmin(fmax(a, b), fmax(c, d)), e);
}
