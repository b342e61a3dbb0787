// When a concurrent cycle starts, and how much of its marking the program's threads do.
//
// As in Go's pacer, marking gets a bounded share of each time window, and the cycle starts early
// enough to end at the heap's target. Threads assist in proportion to how far it has fallen behind.
#pragma once

#include "policy/heap_size.h"

bool pacer_is_cycle_due(const struct policy *policy, const struct heap_budget *budget,
                        size_t nursery_bytes);

// Whether the heap has outgrown the cycle, which must then finish in one pause.
bool pacer_has_failed(const struct heap_budget *budget);

// Whether enough time has passed since the last pause to keep to the collector's share.
bool pacer_allows_pause(const struct policy *policy, const struct heap_snapshot *heap);

// How long to mark in a minor pause, and between pauses. Zero means not at all.
uint64_t pacer_get_pause_budget_ns(const struct policy *policy, const struct heap_snapshot *heap,
                                   const struct heap_budget *budget);
uint64_t pacer_get_slice_budget_ns(const struct policy *policy, const struct heap_snapshot *heap,
                                   const struct heap_budget *budget);

// After heap_size_record_major, with the prediction from before it.
void pacer_record_cycle(struct policy *policy, const struct collection_result *result,
                        double predicted_traced_bytes);
