// The columns of a ProcessUsage, which `tine ps` and `tine workers` share.
#pragma once

#include "cli/output/columns.h"
#include "cli/process/usage.h"

extern const Column process_usage_columns[];

// The name of a ProcessUsage, indented by its depth and with the reason if its usage is unknown.
char *process_usage_format_name(const void *record);
