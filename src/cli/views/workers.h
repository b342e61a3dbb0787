// The output of `tine workers`.
#pragma once

#include "cli/process/sharing/sharing_report.h"

void sharing_report_print_text(const SharingReport *report);

// Lists the areas if the report has a diagnosis, and otherwise the members.
void sharing_report_print_csv(const SharingReport *report);
