// The text that `tine trend` prints.
#pragma once

#include "cli/timeseries/input/source.h"

void analysis_print(const Analysis *analysis);
