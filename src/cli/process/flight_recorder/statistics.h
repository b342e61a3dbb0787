// Statistics derived from a snapshot of the flight recorder.
#pragma once

#include "cli/process/flight_recorder/ring_snapshot.h"

#include <sys/types.h>

// The totals at some time, from which rates are measured.
typedef struct {
  uint64_t time_ns, allocated_bytes, promoted_bytes;
} RateBaseline;

// About ten seconds before `now_ns`, as far as the events tell.
RateBaseline rate_baseline_find_recent(const RingSnapshot *snapshot, uint64_t now_ns);

uint64_t compute_bytes_per_s(uint64_t total_bytes, uint64_t earlier_bytes, uint64_t elapsed_ns);

typedef struct {
  pid_t pid;
  const char *name; // Of the process.
  struct ring_counters counters;
  double uptime_s, idle_s, fragmentation;
  uint64_t allocated_bytes_per_s, promoted_bytes_per_s;
  double pause_total_ms, pause_p99_ms, pause_max_ms;
  bool has_kernel_tracking;
} CollectorStatistics;

CollectorStatistics collector_statistics_compute(pid_t pid, const char *name,
                                                 const struct ring_counters *counters,
                                                 RateBaseline baseline, uint64_t now_ns);

typedef struct {
  double limit_ms;
  uint64_t count;
} PauseBucket;

// Returns a PauseBucket for each bucket that is not empty.
GArray *pause_histogram_build(const struct ring_counters *counters);

typedef struct {
  const struct ring_event *event;
  double time_s; // Since the collector started.
  const char *name;
  const char *cause, *reason; // Either may be NULL.
  double duration_ms;
  uint64_t before_bytes, after_bytes;
} EventSummary;

// Returns an EventSummary for each of the last `max_count` events, oldest first.
GArray *event_summaries_build(const RingSnapshot *snapshot, size_t max_count);

const char *event_get_name(const struct ring_event *event);
