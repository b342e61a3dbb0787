// Relates the series of an export whose pods or processes are replaced over time.
#pragma once

#include "cli/timeseries/series.h"

// Joins series that all follow one another. Otherwise marks those that have ended, and adds one
// series for each service whose replicas were replaced, with a run for each replica's lifetime.
void replicas_combine(SeriesSet *series_set);
