// What a worker costs at rest and at its peak, and how many fit under a limit.
#pragma once

#include "cli/process/sharing/process_tree.h"
#include "cli/support/record.h"

typedef struct {
  uint64_t mean_cost_bytes, max_cost_bytes; // Of a worker now, with its page tables.
  // Any worker may get the request that took the most, so the next two include the largest spike.
  uint64_t peak_cost_bytes;     // Of the average warm worker, or of any if none is warm.
  uint64_t max_peak_cost_bytes; // Of the largest.
  OptionalCount spike_bytes;    // The most by which a worker's RSS has exceeded its present one.
  pid_t spike_pid;
  uint64_t cold_count;
  // These are unknown without a limit.
  OptionalCount limit_bytes;
  bool is_cgroup_limit;
  OptionalCount mean_fit_count, max_fit_count; // The workers of each peak cost that fit.
  OptionalCount resting_fit_count;             // The same for `mean_cost_bytes`.
} WorkerCapacity;

// `limit_bytes` is the limit for the whole tree, or 0 for that of the parent's cgroup.
WorkerCapacity worker_capacity_compute(const ProcessTree *tree, uint64_t limit_bytes);

// Whether it has done too little work for its size to predict its cost under load.
bool worker_is_cold(const ProcessTree *tree, const Process *worker);
