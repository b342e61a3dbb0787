// Whether minor collections cost less CPU time than they save, and how large the nursery is.
#pragma once

#include "policy/heap_size.h"

size_t generations_get_nursery_bytes(const struct policy *policy, const struct heap_snapshot *heap,
                                     const struct heap_budget *budget);

// Whether the options allow long pauses where short ones cost too much time.
bool generations_may_miss_pause_goal(const struct options *options);

void generations_record_minor(struct policy *policy, const struct heap_snapshot *heap,
                              const struct collection_result *result, size_t allocated_bytes);

// `expected_ns` is the cost that promotion since the previous major collection accounts for.
void generations_record_major(struct policy *policy, const struct heap_snapshot *heap,
                              const struct collection_result *result, double expected_ns);

// Whether concurrent cycles have proved too costly, so that major collections run in one pause.
bool generations_has_traded_pause_goal(const struct policy *policy, const struct options *options);
