#include "cli/timeseries/analysis/regime.h"

#include "cli/timeseries/analysis/change_point.h"

// Growth after a trough must be this many deviations of the noise. The trough was selected for
// being low, so noise alone gives a rise of several.
static constexpr double MIN_RISE_DEVIATIONS = 10;

// A second fit is a second chance of a false alarm, so its leak needs this probability.
static constexpr double SECOND_FIT_CONFIDENCE = 0.95;

static bool shows_hidden_growth(const Classification *whole, const Classification *regime) {
  return regime->fitted && regime->probabilities[GROWTH_NONE] < 0.05 &&
         regime->noise_bytes < 0.7 * whole->noise_bytes && regime->late_per_day.low > 0 &&
         classification_get_growth(regime, regime->bins.span_s) >
             MIN_RISE_DEVIATIONS * regime->noise_bytes;
}

// Whether the live runs differ on whether there is a leak, and fit much better without the others.
static bool contradicts_ended_runs(const Classification *whole, const Classification *regime) {
  if (regime->verdict == VERDICT_TOO_SHORT || regime->noise_bytes >= 0.7 * whole->noise_bytes)
    return false;
  if (regime->verdict != VERDICT_LEAK) return whole->verdict >= VERDICT_TOO_SHORT;
  return whole->verdict != VERDICT_LEAK &&
         regime->probabilities[GROWTH_STEADY] > SECOND_FIT_CONFIDENCE;
}

static Classification *classify_regime(const TimeSeries *series, const GArray *runs) {
  Classification *regime = classification_new(series, runs);
  regime->change_point_s = series_get_points(series)[g_array_index(runs, Run, 0).first].time_s;
  return regime;
}

Classification *series_classify(const TimeSeries *series) {
  g_autoptr(Classification) whole = classification_new(series, nullptr);
  if (!whole->fitted) return g_steal_pointer(&whole);

  g_autoptr(GArray) after_trough = change_point_find_trough(whole);
  if (after_trough) {
    g_autoptr(Classification) regime = classify_regime(series, after_trough);
    if (shows_hidden_growth(whole, regime)) return g_steal_pointer(&regime);
  }
  g_autoptr(GArray) after_deployment = change_point_find_deployment(whole);
  if (after_deployment) {
    g_autoptr(Classification) regime = classify_regime(series, after_deployment);
    if (contradicts_ended_runs(whole, regime)) return g_steal_pointer(&regime);
  }
  if (whole->verdict == VERDICT_LEAK || whole->verdict == VERDICT_FLAT)
    return g_steal_pointer(&whole);
  g_autoptr(GArray) after_startup = change_point_find_startup_end(whole);
  if (after_startup) {
    g_autoptr(Classification) regime = classification_new(series, after_startup);
    if (regime->verdict == VERDICT_LEAK) return g_steal_pointer(&regime);
  }
  return g_steal_pointer(&whole);
}
