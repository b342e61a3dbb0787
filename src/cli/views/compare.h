// The text and JSON of `tine compare`.
#pragma once

#include "cli/output/json.h"
#include "cli/timeseries/input/source_pair.h"

void comparison_print(const SourcePair *pair);
json_t *comparison_to_json(const SourcePair *pair);

// One or two sentences, to be freed.
char *comparison_format_summary(const Comparison *comparison);
