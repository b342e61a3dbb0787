// The regions in which the processes of a recording grew.
#pragma once

#include "cli/timeseries/database/reader.h"

// Adds the growth of `processes` to `series`. `count_unsharing` is for series of private memory.
void recording_find_growth(const Recording *recording, const GPtrArray *processes,
                           bool count_unsharing, TimeSeries *series);
