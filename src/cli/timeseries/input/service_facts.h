// Summarises a recording's processes for the findings.
#pragma once

#include "cli/timeseries/analysis/findings.h"
#include "cli/timeseries/database/reader.h"

// Returns the workers (RecordedProcess *), or the main processes if workers hold little of the
// memory. A process that was seen only briefly is left out.
GPtrArray *recording_list_serving_processes(const Recording *recording);

ServiceFacts service_facts_collect(const Recording *recording);
