// Builds the time series of a recording.
#pragma once

#include "cli/timeseries/database/reader.h"

// The series to classify: the whole process tree, the main process, and each program's workers.
SeriesSet *recording_build_series(const Recording *recording);
