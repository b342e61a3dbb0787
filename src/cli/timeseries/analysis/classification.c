#include "cli/timeseries/analysis/classification.h"

#include "cli/support/record.h"
#include "cli/timeseries/analysis/fit.h"
#include "cli/timeseries/analysis/spikes.h"
#include "cli/timeseries/analysis/statistics.h"

#include <cblas.h>

// Fewer bins than this, beyond one for each run, cannot show curvature.
enum { MIN_FREE_BINS = 7 };

// Within the hours that warm-up may take, a leak needs stronger evidence.
static constexpr double LEAK_CONFIDENCE = 0.8;
static constexpr double EARLY_LEAK_CONFIDENCE = 0.9;
static constexpr double WARM_UP_S = 12 * HOUR_S;
// A series is flat only if it rules out growing by this share in a day, or is all but constant.
static constexpr double FLAT_FRACTION_PER_DAY = 0.2;

// The probability that growth which is steady for only minutes is a cache that has yet to fill.
static constexpr double UNFILLED_CACHE_PROBABILITY = 0.2;

const char *verdict_get_name(Verdict verdict) {
  static const char *const names[] = {"flat", "warm-up", "too-short", "leak"};
  return names[verdict];
}

static const Model *get_model(const GArray *list, size_t index) {
  return &g_array_index(list, Model, index);
}

// The mean and 95% interval of the leak's rate over the models in `list` that have one.
static Interval compute_leak_interval(const GArray *list) {
  double total = 0, sum = 0, sum_of_squares = 0;
  for (size_t i = 0; i < list->len; i++) {
    const Model *one = get_model(list, i);
    if (one->growth != GROWTH_STEADY) continue;
    total += one->weight;
    double rate = one->bytes[one->count - 1];
    sum += one->weight * rate;
    sum_of_squares += one->weight * (rate * rate + pow(one->error_bytes, 2));
  }
  if (total == 0) return (Interval){};
  double mean = sum / total, margin = 2 * sqrt(fmax(0, sum_of_squares / total - mean * mean));
  return (Interval){mean, mean - margin, mean + margin};
}

// The slope of a plain line through the series, in bytes a day.
static Interval compute_overall_slope(const Regression *regression, const Shape *line) {
  double column[MAX_BINS];
  Residual residual;
  shape_sample(line, regression->bins, column);
  regression_residual(regression, column, &residual);
  double length = regression_dot(regression, &residual, &residual);
  double slope = regression_dot(regression, &residual, &regression->data) / length;
  double margin = 2 * sqrt(regression_variance(regression, slope * slope * length) / length);
  return (Interval){slope, slope - margin, slope + margin};
}

bool classification_is_brief(const Classification *classification) {
  return classification->bins.span_s < HOUR_S;
}

bool classification_has_short_lived_runs(const Classification *classification) {
  size_t ended_count = 0;
  RECORDS_EACH(const Run, run, classification->runs) ended_count += run->ended;
  return ended_count >= 2 && classification_is_brief(classification);
}

static bool is_mostly_lost_sharing(const TimeSeries *series) {
  double excess_bytes = 0;
  RECORDS_EACH(const RegionGrowth, growth, series->late_growth)
    excess_bytes += fmax(0, growth->bytes) * (g_str_equal(growth->region, "lost sharing") ? 1 : -1);
  return excess_bytes > 0;
}

// Within minutes, the models' evidence is not enough. Caches that fill one after another give
// growth at a varying rate, healthy workers copy inherited pages at a steady one, and a worker that
// is replaced while it grows never shows a plateau.
static bool is_premature(const Classification *classification) {
  const Bins *bins = &classification->bins;
  if (classification->verdict == VERDICT_LEAK)
    return classification_is_brief(classification) &&
           (!classification->has_steady_rate || is_mostly_lost_sharing(classification->series));
  double late_growth_bytes = classification->late_per_day.low * bins->span_s / 2 / DAY_S;
  return classification->verdict == VERDICT_WARM_UP &&
         classification_has_short_lived_runs(classification) &&
         late_growth_bytes > fmax(bins->min_growth_bytes, bins->range_bytes / 8);
}

// Corrects the probabilities for what the models leave out.
static void discount_probabilities(Classification *classification, bool is_undecided) {
  double *probabilities = classification->probabilities;
  double growing = probabilities[GROWTH_STEADY] + probabilities[GROWTH_SLOWING];
  double discount = UNFILLED_CACHE_PROBABILITY / (1 + pow(classification->bins.span_s / HOUR_S, 2));
  probabilities[GROWTH_STEADY] =
      is_undecided ? growing / 2 : probabilities[GROWTH_STEADY] * (1 - discount);
  probabilities[GROWTH_SLOWING] = growing - probabilities[GROWTH_STEADY];
}

static Verdict decide_verdict(const Classification *classification, Interval slope) {
  const double *probability = classification->probabilities;
  const Bins *bins = &classification->bins;
  bool early = bins->span_s < 0.95 * WARM_UP_S;
  double confidence = early ? EARLY_LEAK_CONFIDENCE : LEAK_CONFIDENCE;
  if (probability[GROWTH_STEADY] >= confidence) return VERDICT_LEAK;

  bool healthy = !early && probability[GROWTH_STEADY] < 0.3;
  if (probability[GROWTH_NONE] >= (healthy ? probability[GROWTH_SLOWING] : 0.5)) {
    double days = bins->span_s / DAY_S, size_bytes = bins->typical_bytes;
    bool constant = slope.high * days < bins->min_growth_bytes / 4 &&
                    classification->noise_bytes < bins->min_growth_bytes / 30 && slope.low <= 0;
    bool has_slow_growth = slope.low > slope.value / 2 && slope.value > 0.05 * size_bytes;
    // A random drop in a short series rules out nothing.
    bool bounded =
        slope.high - fmin(0, slope.value) < FLAT_FRACTION_PER_DAY * size_bytes && !has_slow_growth;
    return constant || bounded || !early ? VERDICT_FLAT : VERDICT_TOO_SHORT;
  }

  // Warm-up is growth seen to slow: a straight line must have been ruled out.
  double straight = 0;
  for (size_t i = 0; i < classification->posterior.models->len; i++) {
    const Model *one = get_model(classification->posterior.models, i);
    if (one->growth == GROWTH_STEADY && one->count == 1) straight += one->weight;
  }
  double slowing = probability[GROWTH_SLOWING];
  // A short series underestimates its noise, so its curvature must be more significant.
  double odds = bins->span_s < WARM_UP_S / 5 ? 0.003 : 0.05;
  // After a start-up that is over, the rest may still be a line.
  bool still_rising = early && classification->late_per_day.low > 0;
  return healthy || (straight < odds * slowing && slowing > (still_rising ? 0.65 : 0.45))
             ? VERDICT_WARM_UP
             : VERDICT_TOO_SHORT;
}

// How long a series with this noise must be to show the curvature of a slow warm-up at this slope,
// or, with no clear slope, to rule out one that matters.
static double estimate_required_span_s(const Bins *bins, Interval slope) {
  double days = bins->span_s / DAY_S, error = (slope.high - slope.value) / 2;
  double factor;
  if (slope.low > 0) {
    // The curvature must be well above the noise, whose autocorrelation a short series understates.
    // It departs from the best line by 1/27 of growth * span / scale (root mean square).
    double curvature_bytes = slope.value * days * bins->span_s / WARM_UP_S / 27;
    factor = pow(10 * error * days / sqrt(12) / curvature_bytes, 1 / 2.5);
  } else {
    factor = pow(4 * error / (FLAT_FRACTION_PER_DAY * bins->typical_bytes), 1 / 1.5);
  }
  return fmax(2 * bins->span_s, fmin(factor * bins->span_s, 2 * DAY_S));
}

bool classification_accepts(const Classification *classification, const Model *model) {
  switch (classification->verdict) {
  case VERDICT_FLAT:
    return model->growth == GROWTH_NONE;
  case VERDICT_WARM_UP:
    return model->growth == GROWTH_SLOWING;
  case VERDICT_LEAK:
    return model->growth == GROWTH_STEADY;
  default:
    return true;
  }
}

static void average_amplitudes(Classification *classification) {
  g_array_set_size(classification->amplitudes, 0);
  g_array_set_size(classification->amplitudes, classification->posterior.shapes->len);
  double *amplitudes = numbers_data(classification->amplitudes), total = 0;
  for (size_t i = 0; i < classification->posterior.models->len; i++) {
    const Model *one = get_model(classification->posterior.models, i);
    if (!classification_accepts(classification, one)) continue;
    total += one->weight;
    for (int part = 0; part < one->count; part++)
      amplitudes[one->shapes[part]] += one->weight * one->bytes[part];
  }
  if (total > 0) cblas_dscal((int)classification->amplitudes->len, 1 / total, amplitudes, 1);
}

double classification_get_growth(const Classification *classification, double age_s) {
  double bytes = 0;
  for (size_t i = 0; i < classification->amplitudes->len; i++) {
    double amplitude = g_array_index(classification->amplitudes, double, i);
    if (amplitude != 0)
      bytes += amplitude *
               shape_evaluate(&g_array_index(classification->posterior.shapes, Shape, i), age_s);
  }
  return bytes;
}

// Takes the leaks out of the posterior, and keeps what else their models held.
static void reject_leak_models(Classification *classification) {
  GArray *list = classification->posterior.models;
  for (size_t i = 0; i < list->len; i++) {
    Model *one = &g_array_index(list, Model, i);
    if (one->growth != GROWTH_STEADY) continue;
    one->bytes[one->count - 1] = one->error_bytes = 0;
    one->growth = one->count > 1 ? GROWTH_SLOWING : GROWTH_NONE;
    classification->probabilities[one->growth] += one->weight;
  }
  classification->probabilities[GROWTH_STEADY] = 0;
}

static void fit_series(Classification *classification) {
  const Bins *bins = &classification->bins;
  Posterior *posterior = &classification->posterior;
  Patterns patterns;
  patterns_find(&patterns, bins, &classification->sawtooth);
  posterior_compute(posterior, bins, &patterns);
  if (posterior->models->len == 0) return;
  for (size_t i = 0; i < posterior->models->len; i++) {
    const Model *one = get_model(posterior->models, i);
    classification->probabilities[one->growth] += one->weight;
  }

  g_autofree Background *background = g_new(Background, 1);
  g_autofree Regression *regression = g_new(Regression, 1);
  patterns_background(&posterior->patterns, bins, posterior->daily_fraction, background);
  regression_start(regression, bins, posterior->noise_model, background);
  Interval slope = compute_overall_slope(regression, &g_array_index(posterior->shapes, Shape, 0));
  classification->fitted = true;
  // The verdict is still too-short, so this fit draws on every model.
  average_amplitudes(classification);
  fit_complete(classification, regression, background);
  Interval rate = compute_leak_interval(posterior->models);
  // A leak term can compensate for a poor fit to the warm-up. A flat late slope refutes it.
  bool refuted = classification->probabilities[GROWTH_STEADY] > 0.25 &&
                 classification->late_per_day.high < 0.5 * rate.value;
  if (refuted) reject_leak_models(classification);
  classification->verdict = decide_verdict(classification, slope);
  bool is_undecided = is_premature(classification);
  if (is_undecided) classification->verdict = VERDICT_TOO_SHORT;
  discount_probabilities(classification, is_undecided);
  average_amplitudes(classification);
  fit_complete(classification, regression, background);
  if (classification->verdict != VERDICT_LEAK)
    rate = refuted ? classification->late_per_day : compute_leak_interval(posterior->slopes);
  classification->leak_per_day =
      (Interval){fmax(0, rate.value), fmax(0, rate.low), fmax(0, rate.high)};
  classification->watch_longer_s = classification->verdict == VERDICT_TOO_SHORT
                                       ? estimate_required_span_s(bins, slope) - bins->span_s
                                       : 0;
}

// A fitted size may lie outside the range of the measured ones.
static double clamp_to_range(double bytes, const Point *points, size_t count) {
  double min_bytes = INFINITY, max_bytes = 0;
  for (size_t i = 0; i < count; i++) {
    min_bytes = MIN(min_bytes, points[i].bytes);
    max_bytes = MAX(max_bytes, points[i].bytes);
  }
  return CLAMP(bytes, min_bytes, max_bytes);
}

Classification *classification_new(const TimeSeries *series, const GArray *fitted_runs) {
  Classification *classification = g_new0(Classification, 1);
  classification->series = series;
  classification->change_point_s = NAN;
  classification->verdict = VERDICT_TOO_SHORT;
  classification->amplitudes = g_array_new(false, true, sizeof(double));
  classification->jumps = g_array_new(false, false, sizeof(Point));
  classification->runs = runs_find(series, &classification->sawtooth);
  Bins *bins = &classification->bins;
  const Sawtooth *sawtooth = &classification->sawtooth;
  const Point *points = series_get_points(series);
  g_autofree Point *without_spikes =
      sawtooth->period_s > 0 ? nullptr : spikes_remove(series, classification->runs);
  bins_fill(bins, sawtooth->smoothed ?: without_spikes ?: points, fitted_runs ?: classification->runs, sawtooth);

  classification->start_s = classification->end_s = points[0].time_s;
  for (size_t i = 0; i < classification->runs->len; i++) {
    const Run *run = &g_array_index(classification->runs, Run, i);
    classification->start_s = fmin(classification->start_s, points[run->first].time_s);
    classification->end_s = fmax(classification->end_s, points[run->first + run->count - 1].time_s);
  }
  const Run *newest = runs_find_newest(classification->runs);
  const Point *last = &points[newest->first + newest->count - 1];
  classification->age_s = fmax(0, last->time_s - newest->start_s - bins->age_origin_s);
  classification->current_bytes = last->bytes;
  classification->watch_longer_s = fmax(HOUR_S, 4 * MIN_FREE_BINS * bins->width_s - bins->span_s);
  if (bins->count >= bins->run_count + MIN_FREE_BINS && bins->span_s > 1e-3)
    fit_series(classification);
  classification->current_bytes =
      clamp_to_range(classification->current_bytes, points + newest->first, newest->count);
  return classification;
}

void classification_free(Classification *classification) {
  g_array_unref(classification->runs);
  g_free(classification->sawtooth.smoothed);
  g_array_unref(classification->amplitudes);
  g_array_unref(classification->jumps);
  posterior_clear(&classification->posterior);
  g_free(classification);
}
