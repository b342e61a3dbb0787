// How many workers a pause gets, and what they gain.
//
// Work is the CPU time that one worker would need. Each helper adds `efficiency` to the speedup,
// which depends on the heap's shape and on whether the CPUs share a cache. It is measured by
// comparing consecutive major collections, one with helpers and one without.
#pragma once

#include "policy/policy.h"

// With `is_major`, the count is occasionally chosen to measure the efficiency.
unsigned parallelism_choose_worker_count(const struct policy *policy,
                                         const struct heap_snapshot *heap, double work_ns,
                                         bool is_major);

double parallelism_predict_speedup(const struct policy *policy, unsigned worker_count);

// Returns the result with its CPU times converted to work.
struct collection_result parallelism_record_pause(struct policy *policy,
                                                  const struct collection_result *result);

// The work of a finished major collection: what it traced, and its fixed cost as so much data.
size_t parallelism_get_work_bytes(const struct collection_result *result);
