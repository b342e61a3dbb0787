#include "cli/process/flight_recorder/collector_metrics.h"

#include <glib.h>
#include <string.h>

#define AT(field) offsetof(struct ring_counters, field)

const CollectorMetric collector_metrics[COLLECTOR_METRIC_COUNT] = {
    {"live_bytes", AT(live_bytes), "tine_gc_live_bytes", "Alive at the last full collection."},
    {"used_bytes", AT(used_bytes), "tine_gc_used_bytes", "In objects, alive or not."},
    {"heap_bytes", AT(resident_bytes), "tine_gc_heap_bytes", "The collected heap's resident size."},
    {"fragmented_bytes", AT(hole_bytes), "tine_gc_fragmented_bytes",
     "Resident and free, but between objects."},
    {"eden_bytes", AT(eden_bytes), "tine_gc_eden_bytes", "New objects."},
    {"survivor_bytes", AT(survivor_bytes), "tine_gc_survivor_bytes", "Objects that are ageing."},
    {"tenured_bytes", AT(tenured_bytes), "tine_gc_tenured_bytes", "Old objects."},
    {"permanent_bytes", AT(permanent_bytes), "tine_gc_permanent_bytes", "Permanent objects."},
    {"allocated_bytes", AT(allocated_bytes), "tine_gc_allocated_bytes_total", "Ever allocated."},
    {"released_bytes", AT(released_bytes), "tine_gc_released_bytes_total",
     "Ever given back to the kernel."},
    {"young_collections", AT(young_collections), "tine_gc_young_collections_total",
     "Collections of young objects."},
    {"full_collections", AT(full_collections), "tine_gc_full_collections_total",
     "Collections of the whole heap."},
    {"concurrent_collections", AT(concurrent_collections), "tine_gc_concurrent_collections_total",
     "Collections beside the running program."},
    {"pause_max_s", AT(pause_max_ns), "tine_gc_longest_pause_seconds", "The longest pause."},
    {"pause_total_s", AT(pause_total_ns), nullptr, nullptr}, // The histogram's sum.
};

double collector_metric_get_value(const CollectorMetric *metric,
                                  const struct ring_counters *counters) {
  uint64_t value;
  memcpy(&value, (const char *)counters + metric->offset, sizeof value);
  return (double)value / (g_str_has_suffix(metric->name, "_s") ? 1e9 : 1);
}
