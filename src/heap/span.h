// The life of a span: made for a pool, listed while it has room worth using, and freed when empty.
#pragma once

#include "heap/blocks.h"
#include "heap/object.h"

// A parked span with every slot free, or 0.
size_t span_create(struct pool *pool);

// A span whose one slot is allocated. The caller zeroes the run's dirty part if the type needs it.
struct block_run span_create_large(const struct object_type *type, size_t size_bytes);

// Lengthens a large object where it lies, on the same terms.
struct block_run span_extend_large(size_t span, size_t size_bytes);

void span_list(size_t span);
void span_unlist(size_t span);

// Records that slots are about to be claimed from the span.
void span_record_taken(size_t span);

void span_set_free_slots(size_t span, size_t free_slots);
void span_count_free_slots(size_t span);

// Frees, lists or parks a span according to its free slots, unless an allocator still holds it.
void span_settle(size_t span);

// Settles every span again, after the rules for reuse have changed.
void spans_settle_all(void);

// Frees allocated slots. Young or old, it removes all about their objects.
void span_free_slots(struct slot_group group);

// Returns the span's wholly free pages to the kernel.
void span_decommit_free_pages(size_t span);

// Whether the heap's byte counts equal the sums over its spans. For assertions.
bool spans_match_accounting(void);

static inline bool span_is_cow_shared(size_t span) {
  return heap.spans[span].fork_epoch < LOAD_RELAXED(heap.shared_below_epoch);
}

static inline bool span_is_inherited(size_t span) {
  return heap.spans[span].fork_epoch < heap.inherited_below_epoch;
}

// Needs no lock. The address is in a live object, or outside the heap.
static inline void span_record_weakly_known(uintptr_t address) {
  size_t span = span_from_address(address);
  if (span && !LOAD_RELAXED(heap.spans[span].weakly_known))
    STORE_RELAXED(heap.spans[span].weakly_known, true);
}

static inline size_t span_get_object_bytes(size_t span) {
  const struct span *state = &heap.spans[span];
  return (size_t)(state->slot_count - state->free_slots) * heap.infos[span].slot_bytes;
}
