#include "cli/timeseries/analysis/forecast.h"

#include "cli/timeseries/analysis/statistics.h"

static constexpr double MAX_TIME_TO_LIMIT_S = 3650.0 * DAY_S;
// Six hours of data give a forecast for a week, and ten minutes one for five hours.
static constexpr double HORIZON_PER_SPAN = 30;

static double get_growth_between(const Classification *classification, double from_s, double to_s) {
  if (classification->verdict == VERDICT_FLAT) return 0;
  return classification_get_growth(classification, to_s) -
         classification_get_growth(classification, from_s);
}

// The variance of the growth ahead, between the models and within each.
static double compute_growth_variance(const Classification *classification, double ahead_s) {
  const Posterior *posterior = &classification->posterior;
  g_autofree double *gains = g_new(double, posterior->shapes->len);
  for (size_t i = 0; i < posterior->shapes->len; i++) {
    const Shape *shape = &g_array_index(posterior->shapes, Shape, i);
    gains[i] = shape_evaluate(shape, classification->age_s + ahead_s) -
               shape_evaluate(shape, classification->age_s);
  }
  double total = 0, sum = 0, sum_of_squares = 0;
  for (size_t i = 0; i < posterior->models->len; i++) {
    const Model *one = &g_array_index(posterior->models, Model, i);
    if (!classification_accepts(classification, one)) continue;
    double growth = 0, error = one->error_bytes * gains[one->shapes[one->count - 1]];
    for (int part = 0; part < one->count; part++)
      growth += one->bytes[part] * gains[one->shapes[part]];
    total += one->weight;
    sum += one->weight * growth;
    sum_of_squares += one->weight * (growth * growth + error * error);
  }
  return total > 0 ? fmax(0, sum_of_squares / total - pow(sum / total, 2)) : 0;
}

Interval forecast_size(const Classification *classification, double ahead_s) {
  double current_bytes = classification->current_bytes, noise_bytes = classification->noise_bytes;
  double growth = fmax(0, get_growth_between(classification, classification->age_s,
                                             classification->age_s + ahead_s));
  double variance = classification->verdict == VERDICT_FLAT
                        ? 0
                        : compute_growth_variance(classification, ahead_s);
  double margin = 2 * sqrt(variance + noise_bytes * noise_bytes), size = current_bytes + growth;
  double low_bytes = current_bytes - 2 * noise_bytes;
  // A series that is too short to classify may reach its plateau at any time.
  if (classification->verdict != VERDICT_TOO_SHORT) low_bytes = fmax(low_bytes, size - margin);
  return (Interval){size, fmax(0, low_bytes), size + margin};
}

double forecast_headroom_bytes(const Classification *classification) {
  return (classification->daily_bytes +
          fmax(classification->cycle_bytes, classification->sawtooth.depth_bytes)) /
         2;
}

double forecast_horizon_s(const Classification *classification) {
  return fmin(WEEK_S, HORIZON_PER_SPAN * classification->bins.span_s);
}

double forecast_time_to_s(const Classification *classification, double size_bytes) {
  double room_bytes = size_bytes - classification->current_bytes;
  double age_s = classification->age_s, early_s = 0, late_s = forecast_horizon_s(classification);
  if (late_s == WEEK_S) late_s = MAX_TIME_TO_LIMIT_S;
  if (room_bytes <= 0) return 0;
  if (get_growth_between(classification, age_s, age_s + late_s) < room_bytes) return INFINITY;
  while (late_s - early_s > 0.5) {
    double middle_s = (early_s + late_s) / 2;
    *(get_growth_between(classification, age_s, age_s + middle_s) < room_bytes ? &early_s
                                                                               : &late_s) =
        middle_s;
  }
  return late_s;
}

RestartPattern restart_pattern_find(const Classification *classification) {
  const Point *points = series_get_points(classification->series);
  g_autoptr(GArray) peaks = numbers_new();
  g_autoptr(GArray) lifetimes = numbers_new();
  for (size_t i = 0; i < classification->runs->len; i++) {
    const Run *run = &g_array_index(classification->runs, Run, i);
    if (!run->ended) continue;
    const Point *last = &points[run->first + run->count - 1];
    numbers_add(peaks, run->count < 3
                           ? last->bytes
                           : median_of_three(last[-2].bytes, last[-1].bytes, last->bytes));
    numbers_add(lifetimes, last->time_s - run->start_s);
  }
  RestartPattern pattern = {.restarts = peaks->len};
  if (peaks->len < 2 || !classification->fitted || classification->verdict == VERDICT_FLAT)
    return pattern;
  double deviation_bytes = numbers_get_mad(peaks);
  pattern.limit_bytes = numbers_get_median(peaks);
  pattern.lifetime_s = numbers_get_median(lifetimes);
  double age_s = fmax(0, pattern.lifetime_s - classification->bins.age_origin_s);
  pattern.needed_bytes =
      pattern.limit_bytes + get_growth_between(classification, age_s, fmax(age_s, WEEK_S));
  // Runs that have levelled off also end at one size, whatever ends them.
  double rising_bytes = get_growth_between(classification, age_s, 2 * age_s);
  pattern.has_size_limit =
      deviation_bytes < 0.03 * pattern.limit_bytes && rising_bytes > 0.02 * pattern.limit_bytes;
  pattern.before_plateau = pattern.has_size_limit && classification->verdict == VERDICT_WARM_UP;
  return pattern;
}
