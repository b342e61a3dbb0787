// The collector metrics that are recorded and exported, for a process that runs on tine.
#pragma once

#include "format/ring.h"

typedef struct {
  const char *name; // Its column in a recording, and its key in JSON. Never renamed.
  size_t offset;    // In struct ring_counters.
  const char *prometheus_name;
  const char *help;
} CollectorMetric;

enum { COLLECTOR_METRIC_COUNT = 15 };
extern const CollectorMetric collector_metrics[COLLECTOR_METRIC_COUNT];

// In seconds if the metric's name ends in _s.
double collector_metric_get_value(const CollectorMetric *metric,
                                  const struct ring_counters *counters);
