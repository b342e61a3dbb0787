// Corrects timestamps for steps of the clock that wrote them.
#pragma once

#include "cli/timeseries/series.h"

// Follows the local times of one series' rows through changes of daylight saving time.
typedef struct {
  bool has_previous;
  double previous_s; // Uncorrected.
  double step_s;     // The latest interval between rows.
  double shift_s;
} LocalClock;

// Returns the corrected time, and adds a note for each change. `direction` is -1 if the newest row
// comes first, else 1.
double local_clock_correct(LocalClock *clock, double time_s, double direction,
                           SeriesSet *series_set);

// Examines a series whose points are still in file order. Corrects a clock that was set back, with
// a note. Fails if the points are from several series that no column tells apart.
[[nodiscard]] bool clock_check_series(TimeSeries *series, SeriesSet *series_set, GError **error);
