// The output of `tine workers --json`.
#pragma once

#include "cli/output/json.h"
#include "cli/process/sharing/sharing_report.h"

json_t *sharing_report_to_json(const SharingReport *report);
