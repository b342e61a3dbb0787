// The points of a series' chart, downsampled so that any series draws at once.
#pragma once

#include "cli/output/json.h"
#include "cli/timeseries/analysis/classification.h"

// Returns {"measured": line, "fit": line, "forecast": [[time, estimate, low, high], ...]}. A line
// is a list of [time, bytes], with null for a break. Times are in seconds from `origin_s`.
json_t *series_chart_build(const Classification *classification, double origin_s,
                           size_t max_points);
