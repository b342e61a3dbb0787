// The data of the charts that only a recording has.
#pragma once

#include "cli/output/json.h"
#include "cli/timeseries/database/reader.h"

// Returns {"workers": [...], "regions": stack, "generations": stack, "pauses": {...}}. A stack is
// {"times": [...], "layers": {name: [...]}}, with times in seconds from `origin_s`.
json_t *recording_charts_build(const Recording *recording, double origin_s);
