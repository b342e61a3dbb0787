// The Prometheus metrics of `tine metrics`. docs/metrics.md lists them.
#pragma once

#include "cli/output/prometheus.h"
#include "cli/process/tree_sample.h"
#include "cli/timeseries/analysis/trend_report.h"

// `sample` is NULL if the target is not running.
void metrics_add_sample(Exposition *exposition, const char *target, const TreeSample *sample);

void metrics_add_trend_report(Exposition *exposition, const char *path, const TrendReport *report);
