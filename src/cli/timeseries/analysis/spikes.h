// Brief rises far above a series' level, as a greedy request causes.
#pragma once

#include "cli/timeseries/analysis/classification.h"

typedef struct {
  double time_s, start_s, end_s; // Of its top; and of the points before and after it.
  double peak_bytes;
  double rise_bytes; // Above the level around it.
  int pid;           // 0 if unknown.
} Spike;

// Returns an array of Spike, in order of time. The series' peaks between points count too.
GArray *spikes_find(const Classification *classification);

// A copy of the series' points with each spike lowered to its base, so that its edges are not
// fitted as jumps. Returns NULL if there is no spike. Free it with g_free.
Point *spikes_remove(const TimeSeries *series, const GArray *runs);

// Sets the pid of each of `spikes` that has none, from the largest of `parts` at the same time.
// Both are in order of time.
void spikes_attribute(GArray *spikes, const GArray *parts);

// The points of a run, each raised to the highest peak since the point before it.
// `pids` gets each such peak's process, and the run's elsewhere. Free both with g_free.
double *run_get_peak_bytes(const TimeSeries *series, const Run *run, int **pids);
