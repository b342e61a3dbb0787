// How large the heap may grow, and what collecting it is expected to cost.
//
// Headroom follows MemBalancer (Kirisame, Shenoy and Panchekha, 2022): the square root of a major
// collection's cost times the allocation rate. The growth factor and the limits bound it.
#pragma once

#include "policy/policy.h"

// External memory counts as part of the heap in each of these.
struct heap_budget {
  size_t occupied_bytes;
  size_t after_pause_bytes, after_major_bytes;
  size_t target_bytes, headroom_bytes;
  size_t limit_bytes;
};

// The highest target that max-heap and the cgroup allow.
size_t heap_size_get_max_target_bytes(const struct policy *policy,
                                      const struct heap_snapshot *heap);

struct heap_budget heap_size_get_budget(const struct policy *policy,
                                        const struct heap_snapshot *heap);

// What promotion has left of the headroom.
static inline size_t heap_size_get_room_bytes(const struct heap_budget *budget) {
  return saturating_subtract(budget->target_bytes, budget->after_pause_bytes);
}

// For a major collection now, of the automatic scope.
double heap_size_predict_traced_bytes(const struct policy *policy);
double heap_size_predict_cpu_ns(const struct policy *policy);
double heap_size_predict_pause_ns(const struct policy *policy, const struct heap_snapshot *heap);

// Whether the last major collection found that the live data had hardly grown.
bool heap_size_is_steady(const struct policy *policy);

void heap_size_record_major(struct policy *policy, const struct heap_snapshot *heap,
                            const struct collection_result *result);

// What each promoted byte costs, by bringing the next major collection nearer.
double heap_size_predict_ns_per_promoted_byte(const struct policy *policy,
                                              const struct heap_snapshot *heap);
