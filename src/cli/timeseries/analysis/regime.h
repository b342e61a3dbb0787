// Classifies a series by its latest regime.
#pragma once

#include "cli/timeseries/analysis/classification.h"

// Fits the whole series, and then what follows a change point if that shows growth that the
// first fit hid.
Classification *series_classify(const TimeSeries *series);
