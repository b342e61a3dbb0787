// The results for a file, from which the text, the JSON, the web page and the metrics are made.
//
// A value that is unknown or does not apply is NAN. docs/leaks.md describes the JSON.
#pragma once

#include "cli/timeseries/analysis/forecast.h"
#include "cli/timeseries/analysis/spikes.h"

typedef struct {
  double period_s, swing_bytes;
} Cycle;

typedef struct {
  const char *region;
  double fraction;
} GrowthFraction;

typedef struct {
  Classification *classification;
  Verdict verdict;
  const char *name;
  size_t sample_count;
  double start_s, duration_s, current_bytes, limit_bytes, watch_longer_s;
  bool is_wall_clock;
  bool is_percent;       // Each size is a percentage times PERCENT_BYTES.
  bool is_available;     // Sizes are of free memory, and rates are those at which it falls.
  double peak_bytes;     // The highest size, between samples too.
  GArray *spikes;        // Spike, in order of time.
  double max_rise_bytes; // Of the spikes, or 0.

  bool is_fitted; // If not, the rest of this paragraph is NAN.
  double probabilities[GROWTH_KINDS];
  double noise_bytes, early_bytes_per_hour, late_bytes_per_hour;
  Interval leak_bytes_per_hour;
  double horizon_s; // How far the forecasts reach. Those beyond it are NAN.
  Interval after_horizon_bytes, after_day_bytes, after_week_bytes;
  double time_to_limit_s; // Not finite if the limit is never reached.
  double instance_count;  // How many fit within the limit until the horizon, with their peaks.

  const GArray *jumps; // Point: when, and by how much.
  size_t cycle_count;
  Cycle cycles[2];
  Cycle sawtooth; // Its period is 0 if there is none.
  RestartPattern restart_pattern;
  GArray *growth; // GrowthFraction, largest first.
} SeriesReport;

typedef struct {
  const char *format;    // Of the file.
  GArray *series;        // SeriesReport, in the order of the set.
  size_t headline_index; // The series that gives the file's verdict.
} TrendReport;

// `limit_bytes` is 0 if none was given. `series_set` must outlive the report.
TrendReport *trend_report_build(const SeriesSet *series_set, double limit_bytes);
void trend_report_free(TrendReport *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TrendReport, trend_report_free)

// The series that is the sum of the others, or NULL.
const SeriesReport *trend_report_get_service(const TrendReport *report);

// False if the evidence is that it does not grow, even if it is too short to be called flat.
bool series_report_may_grow(const SeriesReport *report);

static inline const SeriesReport *trend_report_get_headline(const TrendReport *report) {
  return &g_array_index(report->series, SeriesReport, report->headline_index);
}
