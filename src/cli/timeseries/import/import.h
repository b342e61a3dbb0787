// Reads memory over time from the files that monitors and people write.
//
// The format is recognised from the content. What a file leaves open (a unit, the order of day and
// month, the decimal mark) is never guessed: the error names the cell and the option to give.
#pragma once

#include "cli/timeseries/import/options.h"

// Returns finished series, or NULL with an error. The file or pipe may hold anything.
SeriesSet *import_series(int descriptor, const ImportOptions *options, GError **error);
