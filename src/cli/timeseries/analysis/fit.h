// Completes a classification's trend with its jumps, its cycles and each run's level.
#pragma once

#include "cli/timeseries/analysis/classification.h"

// Sets `current_bytes`, `late_per_day` and the fields from `fit` on. `regression` and `background`
// are those of the posterior's most probable setting.
void fit_complete(Classification *classification, const Regression *regression,
                  const Background *background);
