#include "cli/timeseries/analysis/fit.h"

#include "cli/timeseries/analysis/statistics.h"

// Adds the terms [first, end) to `total`, and returns their swing from trough to peak.
static double add_terms(double *total, size_t count, const Background *background,
                        const double *coefficients, size_t first, size_t end) {
  double sum[MAX_BINS] = {};
  for (size_t term = first; term < end; term++)
    vectors_add_scaled(sum, background->terms[term].values, coefficients[term], count);
  vectors_add_scaled(total, sum, 1, count);
  return values_get_range(sum, count);
}

static void list_jumps(Classification *classification, const Patterns *patterns,
                       const double *sizes) {
  const Bins *bins = &classification->bins;
  g_array_set_size(classification->jumps, 0);
  for (size_t i = 0; i < patterns->jump_count; i++) {
    size_t at = patterns->jump_bins[i];
    Point jump = {(bins->time_s[at - 1] + bins->time_s[at]) / 2, sizes[i]};
    if (i + 1 < patterns->jump_count && patterns->jump_bins[i + 1] == at + 1)
      jump = (Point){bins->time_s[at], jump.bytes + sizes[++i]};
    g_array_append_val(classification->jumps, jump);
  }
}

// Subtracts the mean from the values, and returns it.
static double centre(double *values, size_t count) {
  double mean = 0;
  for (size_t i = 0; i < count; i++) mean += (values[i] - mean) / (double)(i + 1);
  for (size_t i = 0; i < count; i++) values[i] -= mean;
  return mean;
}

// The plain slope, in bytes a day, between two fractions of each run.
static Interval compute_slope(const Bins *bins, const double *patterns, double from, double to) {
  double days[MAX_BINS], bytes[MAX_BINS];
  size_t count = 0;
  for (size_t first = 0, end; first < bins->count; first = end) {
    size_t before = count;
    end = bins_find_run_end(bins, first);
    for (size_t i = first + (size_t)(from * (double)(end - first));
         i < first + (size_t)(to * (double)(end - first)); i++, count++) {
      days[count] = bins->age_s[i] / DAY_S;
      bytes[count] = bins->bytes[i] - patterns[i];
    }
    centre(days + before, count - before);
    centre(bytes + before, count - before);
  }
  // Least squares through the origin, since each run is centred.
  double days_squared = vectors_dot(days, days, count);
  double slope = vectors_dot(days, bytes, count) / days_squared;
  vectors_add_scaled(bytes, days, -slope, count);
  double variance = vectors_dot(bytes, bytes, count) / ((double)count - 1) / days_squared;
  // Wide enough for noise that is correlated over a quarter of the bins.
  double margin = sqrt(variance * (double)count);
  return (Interval){slope, slope - margin, slope + margin};
}

static bool has_steady_rate(const Bins *bins, const double *patterns) {
  constexpr double TOLERANCE = 0.3;
  double mean = compute_slope(bins, patterns, 0.25, 1).value, previous = -INFINITY;
  // After a steep start, a rate that still falls is the tail of that warm-up.
  if (compute_slope(bins, patterns, 0, 0.25).value > 2 * mean &&
      compute_slope(bins, patterns, 0.75, 1).value <
          0.8 * compute_slope(bins, patterns, 0.25, 0.5).value)
    return false;
  bool is_constant = true, is_rising = true;
  for (int quarter = 1; quarter < 4; quarter++) {
    Interval slope = compute_slope(bins, patterns, quarter / 4.0, (quarter + 1) / 4.0);
    if (slope.high < (1 - TOLERANCE) * mean || slope.low > (1 + TOLERANCE) * mean)
      is_constant = false;
    if (slope.value < previous) is_rising = false;
    previous = slope.value;
  }
  return is_constant || is_rising;
}

void fit_complete(Classification *classification, const Regression *regression,
                  const Background *background) {
  const Bins *bins = &classification->bins;
  const Patterns *patterns = &classification->posterior.patterns;
  size_t count = bins->count, last = count - 1;
  double *fit = classification->fit, rest[MAX_BINS] = {0}, coefficients[MAX_TERMS];
  for (size_t i = 0; i < count; i++) {
    fit[i] = classification_get_growth(classification, bins->age_s[i]);
    rest[i] = bins->bytes[i] - fit[i];
  }
  regression_solve(regression, rest, coefficients);
  list_jumps(classification, patterns, coefficients);

  size_t cycle = patterns->jump_count;
  size_t daily = cycle + (patterns->cycle_s > 0 ? 2 * CYCLE_HARMONICS : 0);
  double explained[MAX_BINS] = {0}, curvature[MAX_BINS] = {};
  add_terms(explained, count, background, coefficients, 0, cycle);
  double jumps_bytes = explained[last];
  // Before cycles are removed: in a brief series, a "cycle" may be changes of the rate.
  classification->has_steady_rate = has_steady_rate(bins, explained);
  classification->cycle_s = patterns->cycle_s;
  classification->cycle_bytes = add_terms(explained, count, background, coefficients, cycle, daily);
  // Until the day has been seen to repeat, its terms are just a way for the fit to bend.
  bool repeats = classification->end_s - classification->start_s >= 1.5 * DAY_S;
  double swing_bytes = add_terms(repeats ? explained : curvature, count, background, coefficients,
                                 daily, background->count);
  classification->late_per_day = compute_slope(bins, explained, 0.5, 1);

  double level_bytes = 0;
  for (size_t i = 0; i < count; i++) rest[i] -= explained[i] + curvature[i];
  for (size_t first = 0; first < count; first = bins_find_run_end(bins, first))
    level_bytes = centre(rest + first, bins_find_run_end(bins, first) - first);
  for (size_t i = 0; i < count; i++) fit[i] = bins->bytes[i] - rest[i];
  classification->noise_bytes = sqrt(vectors_dot(rest, rest, count) / ((double)count - 1));
  classification->daily_bytes =
      repeats && swing_bytes > 2 * classification->noise_bytes ? swing_bytes : 0;
  classification->current_bytes =
      fmax(1, level_bytes + jumps_bytes + curvature[last] +
                  classification_get_growth(classification, classification->age_s));
}
