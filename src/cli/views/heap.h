// The output of `tine heap`, as text or JSON.
#pragma once

#include "cli/heap_dump/difference.h"
#include "cli/heap_dump/retaining_path.h"
#include "cli/support/options.h"

void heap_summary_print(const HeapSummary *summary, OutputFormat format);
void heap_difference_print(const HeapDifference *difference, OutputFormat format);
void retaining_path_print(const RetainingPath *path, OutputFormat format);
