// The tables of spikes and endpoints, for text and JSON alike.
#pragma once

#include "cli/output/columns.h"
#include "cli/timeseries/input/source.h"

extern const Column spike_columns[], endpoint_columns[], finding_columns[];

// The rows for `spike_columns`: the `max_count` largest spikes, in order of time.
GArray *spike_rows_build(const SeriesReport *report, size_t max_count);
