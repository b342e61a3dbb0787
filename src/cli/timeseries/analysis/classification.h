// The verdict on one series, with what it rests on and what it predicts.
//
// A leak is declared only when no plausible warm-up, jump, cycle or noise explains the series.
#pragma once

#include "cli/timeseries/analysis/posterior.h"

// In order of concern.
typedef enum { VERDICT_FLAT, VERDICT_WARM_UP, VERDICT_TOO_SHORT, VERDICT_LEAK } Verdict;

typedef struct {
  double value;
  double low; // With `high`, a 95% interval.
  double high;
} Interval;

static inline Interval interval_scale(Interval interval, double factor) {
  return (Interval){interval.value * factor, interval.low * factor, interval.high * factor};
}

typedef struct {
  Verdict verdict;
  const TimeSeries *series;
  GArray *runs; // Run
  Sawtooth sawtooth;
  Bins bins;
  double start_s, end_s;
  double age_s;          // Of the newest run at the end, as Bins counts it.
  double change_point_s; // The time before which nothing was fitted, or NAN.
  double current_bytes;
  double watch_longer_s; // 0 unless the verdict is too-short.

  bool fitted; // There were enough points for all that follows.
  Posterior posterior;
  double probabilities[GROWTH_KINDS];
  GArray *amplitudes;    // double: for each shape, averaged over the verdict's models.
  Interval leak_per_day; // In bytes.
  Interval late_per_day; // The plain slope over the later half of the runs' lifetimes.
  bool has_steady_rate;  // That slope holds, or rises, in each of the last three quarters.
  double fit[MAX_BINS];  // The trend, jumps and cycles at each bin.
  double noise_bytes;    // The scatter of the bins around it.
  GArray *jumps;         // Point: when, and by how much.
  double daily_bytes;    // From trough to peak; 0 if there is no such cycle.
  double cycle_s, cycle_bytes;
} Classification;

// `fitted_runs` (Run) are the parts of the series' runs to fit, or NULL for all of them.
Classification *classification_new(const TimeSeries *series, const GArray *fitted_runs);
void classification_free(Classification *classification);

const char *verdict_get_name(Verdict verdict);

// Whether runs are shorter than any warm-up that could be ruled out: under an hour.
bool classification_is_brief(const Classification *classification);

// Whether it is brief because its processes are replaced, as with a limit on requests.
bool classification_has_short_lived_runs(const Classification *classification);

// Whether the verdict's forecast draws on this model.
bool classification_accepts(const Classification *classification, const Model *model);

// The trend's growth from age 0.
double classification_get_growth(const Classification *classification, double age_s);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Classification, classification_free)
