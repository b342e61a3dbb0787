// The output of `tine stat`.
#pragma once

#include "cli/process/flight_recorder/statistics.h"
#include "cli/support/options.h"

// Text or JSON, with the snapshot's pause histogram and events.
void stat_print_details(const CollectorStatistics *statistics, const RingSnapshot *snapshot,
                        OutputFormat format);

// One line of a series, after the headings if it is the first.
void stat_print_line(const CollectorStatistics *statistics, OutputFormat format, bool is_first);
