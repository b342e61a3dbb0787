// What moves a series without being growth: one-off jumps and cycles.
//
// They are looked for beside a trend that is free to be anything, so that finding them does not
// bias the verdict.
#pragma once

#include "cli/timeseries/analysis/regression.h"

enum { MAX_JUMPS = 12, DAILY_HARMONICS = 4, CYCLE_HARMONICS = 3 };

typedef struct {
  size_t jump_count;
  size_t jump_bins[MAX_JUMPS]; // The first bin after each. A jump within a bin is listed twice.
  double cycle_s;              // The period of a cycle other than the day's, or 0.
} Patterns;

void patterns_find(Patterns *patterns, const Bins *bins, const Sawtooth *sawtooth);

// The terms of the patterns: first the jumps, then the cycle, then a daily cycle whose swing is
// about `daily_fraction` of the process's size, unless that is 0.
void patterns_background(const Patterns *patterns, const Bins *bins, double daily_fraction,
                         Background *background);
