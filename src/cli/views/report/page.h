// The web page of `tine report`.
#pragma once

#include "cli/timeseries/input/source.h"

// `analysis` is of the file at `path`.
GString *report_page_format(const Analysis *analysis, const char *path);
