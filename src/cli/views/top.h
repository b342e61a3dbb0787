// The tables of tine top, and their output where there is no terminal.
#pragma once

#include "cli/output/columns.h"
#include "cli/process/services.h"
#include "cli/support/options.h"

extern const Column top_service_columns[], top_process_columns[];

// The names of the sort keys, ending with NULL.
extern const char *const top_sort_names[];

// Sorts ServiceUsage records, and the members of each, by the key at `sort_index`.
void top_sort(GArray *usages, int sort_index, bool is_reversed);

// The row of totals for ServiceUsage records.
ServiceUsage top_compute_total(const GArray *usages);

void top_print(const GArray *services, OutputFormat format);
