#include "cli/timeseries/analysis/change_point.h"

#include "cli/support/record.h"
#include "cli/timeseries/analysis/statistics.h"

// The regime after a change point must have at least this fraction of the series.
static constexpr double MIN_REGIME_FRACTION = 0.4;
// Live runs are fitted alone only if each is this fraction of the longest run.
static constexpr double MIN_LIVE_FRACTION = 0.75;
static constexpr double STARTUP_FRACTION = 0.25;

static void skip_points_before(const TimeSeries *series, Run *run, double time_s) {
  for (; run->count > 1 && series_get_points(series)[run->first].time_s < time_s; run->count--)
    run->first++;
}

static double get_smoothed_bytes(const Bins *bins, size_t index) {
  const double *bytes = bins->bytes + CLAMP(index, 1, bins->count - 2);
  return median_of_three(bytes[-1], bytes[0], bytes[1]);
}

GArray *change_point_find_trough(const Classification *classification) {
  const Bins *bins = &classification->bins;
  // A steep part of the fall may have been taken for a restart.
  if (classification->runs->len > (classification->series->runs->len > 0 ? 1 : 2)) return nullptr;
  // The trough of the maximum drawdown.
  double peak_bytes = 0, fall_bytes = 0;
  size_t trough = 0;
  for (size_t i = 0; i < bins->count; i++) {
    double bytes = get_smoothed_bytes(bins, i);
    peak_bytes = fmax(peak_bytes, bytes);
    if (peak_bytes - bytes <= fall_bytes) continue;
    fall_bytes = peak_bytes - bytes;
    trough = i;
  }
  double rise_bytes = get_smoothed_bytes(bins, bins->count) - get_smoothed_bytes(bins, trough);
  if (fmin(fall_bytes, rise_bytes) < 3 * bins->min_growth_bytes ||
      bins_find_run_end(bins, trough) < bins->count ||
      classification->end_s - bins->time_s[trough] <
          MIN_REGIME_FRACTION * (classification->end_s - classification->start_s))
    return nullptr;
  GArray *runs = g_array_append_vals(records_new(sizeof(Run), nullptr),
                                     runs_find_newest(classification->runs), 1);
  skip_points_before(classification->series, &g_array_index(runs, Run, 0), bins->time_s[trough]);
  return runs;
}

GArray *change_point_find_deployment(const Classification *classification) {
  if (classification_is_brief(classification)) return nullptr;
  g_autoptr(GArray) live_runs = records_new(sizeof(Run), nullptr);
  RECORDS_EACH(const Run, run, classification->runs) {
    if (run->ended) continue;
    if (classification->end_s - run->start_s < MIN_LIVE_FRACTION * classification->bins.span_s)
      return nullptr;
    g_array_append_vals(live_runs, run, 1);
  }
  bool is_proper_subset = live_runs->len > 0 && live_runs->len < classification->runs->len;
  return is_proper_subset ? g_steal_pointer(&live_runs) : nullptr;
}

GArray *change_point_find_startup_end(const Classification *classification) {
  const Bins *bins = &classification->bins;
  if (!classification_has_short_lived_runs(classification)) return nullptr;
  GArray *runs = g_array_copy(classification->runs);
  RECORDS_EACH(Run, run, runs)
    skip_points_before(classification->series, run,
                       run->start_s + bins->age_origin_s + STARTUP_FRACTION * bins->span_s);
  return runs;
}
