// The output of tine malloc.
#pragma once

#include "cli/process/malloc_report.h"
#include "cli/support/options.h"

void malloc_report_print(const MallocReport *report, OutputFormat format);

// The findings and the advice, as an array of unescaped sentences.
GPtrArray *malloc_report_describe(const MallocReport *report);
