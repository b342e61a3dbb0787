// The output of `tine trend --json`, which the web page embeds too.
#pragma once

#include "cli/output/json.h"
#include "cli/timeseries/input/source.h"

// The headline's members, then "format", "notes", "findings", "endpoints" and all "series".
json_t *analysis_to_json(const Analysis *analysis);
