// Change points after which a series is in another regime than before.
//
// Each function returns the classification's runs (Run) without their points before the change
// point, or NULL if there is none. The classification must be fitted.
#pragma once

#include "cli/timeseries/analysis/classification.h"

// The trough of an early fall that a rise follows. Growth models cannot fit both.
GArray *change_point_find_trough(const Classification *classification);

// The end of start-up in short-lived workers, where it is a large part of each lifetime.
GArray *change_point_find_startup_end(const Classification *classification);

// The runs that have not ended, if others have and these are long enough to be classified alone: a
// deployment may have added or removed a leak.
GArray *change_point_find_deployment(const Classification *classification);
