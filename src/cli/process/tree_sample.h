// A sampler's last sample, with sharing extrapolated from each process's last page-table walk.
#pragma once

#include "cli/process/sampler.h"
#include "cli/support/record.h"

typedef struct {
  pid_t pid;
  const char *name;
  const char *role; // "main" or "worker".
  double started_s, age_s;
  uint64_t hugetlb_bytes;
  OptionalCount rss_bytes, swap_bytes, peak_rss_bytes;
  const MallocTotals *malloc_totals; // As last read, or NULL.
  // These are unknown until the first walk.
  OptionalCount pss_bytes, uss_bytes, shared_bytes;
  const MemoryUsage *regions; // By RegionKind.
  const char *largest_region; // By PSS.
  // These are unknown unless the process runs on tine.
  const struct ring_counters *collector;
  OptionalCount live_bytes;
} ProcessSample;

typedef struct {
  double time_s;
  GArray *processes;                  // ProcessSample
  OptionalCount pss_bytes, uss_bytes; // Unknown if no process has been walked.
  bool is_partial;                    // The totals leave out a process whose sharing is unknown.
} TreeSample;

// Valid until the sampler takes its next sample.
TreeSample tree_sample_get(const Sampler *sampler);
void tree_sample_clear(TreeSample *sample);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(TreeSample, tree_sample_clear)

static inline bool memory_usage_is_empty(const MemoryUsage *usage) {
  return usage->rss_bytes + usage->swap_bytes == 0;
}
