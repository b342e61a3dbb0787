// Mixed spans hold the objects of many types that are each rarely allocated.
//
// A pool for each such type and size would cost a block, a cursor and cache misses. So once a
// program has defined many types, a new one starts in a host: a type that stands for all with the
// same flags and kinds of callback. A side table has the true type of each of the host's slots. A
// type leaves its host when samples show that it is allocated often, and its objects stay behind.
#pragma once

#include "heap/object.h"

// Under the heap lock: the host that a new type should start in, or null.
const struct object_type *mixed_spans_choose_host(const tine_layout *layout);

bool mixed_spans_exist(void);

// Needs no lock. A free slot has a null type, so until this call a new object counts as its host's.
ALWAYS_INLINE void mixed_spans_set_type(uintptr_t object, const struct object_type *type) {
  uintptr_t offset = object - heap.base;
  const struct block_info *info = &heap.infos[offset >> BLOCK_SHIFT];
  STORE_RELAXED(
      span_get_slot_types(info->start >> BLOCK_SHIFT)[slot_from_offset(info, offset - info->start)],
      type);
}

// Under the heap lock, for one in every MIXED_SAMPLE_INTERVAL of a thread's allocations in hosts.
void mixed_spans_record_sample(struct object_type *type);
constexpr unsigned MIXED_SAMPLE_INTERVAL = 1021; // A prime, so that few loops are in step with it.
