// When young objects are promoted, going by how many recent ones survived.
#pragma once

#include "policy/policy.h"

// How many dirty cards a trace can rescan within the pause goal, in bytes. Zero means no limit.
size_t tenuring_get_max_rescan_bytes(const struct options *options);

// Whether tracing the young objects is expected to free too little to repay its cost.
bool tenuring_skips_trace(const struct policy *policy, const struct options *options);

// An untraced pause is short, but costs page faults afterwards. So it may wait for several
// nurseries.
size_t tenuring_get_untraced_nursery_bytes(const struct policy *policy,
                                           const struct options *options, size_t nursery_bytes);

void tenuring_record_minor(struct policy *policy, const struct heap_snapshot *heap,
                           const struct collection_result *result, size_t allocated_bytes);
