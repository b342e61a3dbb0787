// The output of `tine ps`.
#pragma once

#include "cli/output/columns.h"
#include "cli/process/listing.h"
#include "cli/support/options.h"

// Text and CSV list the groups if there are any, and otherwise the processes.
void ps_print(const ProcessListing *listing, OutputFormat format, bool is_tree,
              bool show_kernel_threads);

// Describes each column.
void ps_print_explanations(void);
