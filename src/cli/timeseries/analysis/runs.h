// Splits a series into process lifetimes, where the source does not say.
//
// A restart is a sudden, lasting drop that undoes most of the growth before it. A garbage
// collector's sawtooth has the same outline, and is told apart by being quick, shallow or endless.
#pragma once

#include "cli/timeseries/series.h"

typedef struct {
  double period_s; // 0 if there is none.
  double depth_bytes;
  Point *smoothed; // The series' points with the sawtooth averaged out, or NULL. Free with g_free.
} Sawtooth;

// Returns an array of Run with at least one element: the series' own runs, if it has any.
GArray *runs_find(const TimeSeries *series, Sawtooth *sawtooth);
