// A series reduced to a few hundred outlier-free averages, so that fitting costs the same for any
// length. Bins are grouped by run; the last run is the newest, from which forecasts start.
#pragma once

#include "cli/timeseries/analysis/runs.h"

#include <string.h>

enum { MAX_BINS = 320 };

typedef struct {
  size_t count;
  double time_s[MAX_BINS];
  double age_s[MAX_BINS]; // Since the run began; the youngest point of all has age 0.
  double bytes[MAX_BINS];
  // How far a right shape may miss a bin. A run is steepest at first, where its exact start is
  // unknown and a bin's average is not the value at its middle.
  double tolerance_bytes[MAX_BINS];
  // The tolerated error in the rise into a bin, where the series is steeper than it usually is.
  double slope_tolerance_bytes[MAX_BINS];
  bool starts_run[MAX_BINS];
  size_t run_count;
  double width_s;
  double age_origin_s; // The true age of the youngest point.
  double span_s;       // The greatest age.
  double typical_bytes;
  double min_growth_bytes; // Less than this, over the whole series, is none.
  double range_bytes;      // From the 5th to the 95th percentile.
} Bins;

// `runs` are those of runs_find. Of very many, the newest and the longest are used.
void bins_fill(Bins *bins, const Point *points, const GArray *runs, const Sawtooth *sawtooth);

// The end of the run whose first bin is `first`.
static inline size_t bins_find_run_end(const Bins *bins, size_t first) {
  const bool *next = memchr(bins->starts_run + first + 1, true, bins->count - first - 1);
  return next ? (size_t)(next - bins->starts_run) : bins->count;
}

// The run that started last.
const Run *runs_find_newest(const GArray *runs);
