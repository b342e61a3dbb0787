// A thread's allocators: one for each pool, bumping a cursor through runs of free slots.
//
// An allocator that is little used takes short runs from a span that it shares, so a rare type
// costs no block for each thread. A busy one claims all the free slots of several spans at once,
// and then works through them without the lock.
//
// Slots count as allocated from the moment they are claimed. A pause gives back all that is not yet
// in use except the cursor's run, which the stopped thread may be halfway through reading. That run
// is free during the pause and allocated again after it.
//
// Functions marked "unlocked" are for the owning thread, and a pause must not interrupt them.
#pragma once

#include <string.h>

#include "heap/span.h"
#include "support/vector.h"

struct allocator {
  tine_cursor cursor;
  uint64_t claimed; // Slots that are claimed and not yet in a run, from claimed_start on.
  uintptr_t claimed_start;
  void *freed;               // Explicitly freed objects, still allocated and linked by word 0.
  uint32_t slot_bytes;       // Zero while the allocator is not in the active list.
  uint32_t first_span;       // The chain of spans that it owns.
  uint32_t span;             // The one in the chain that it is working through.
  uint32_t recent_use_bytes; // Recent use, halved at each collection.
  uint32_t next_active;      // An index; allocator 0 is never used.
  uint16_t freed_room;       // How many more objects `freed` may take; zero while it is not active.
  uint8_t word;              // The next bitmap word of `span` to use.
  bool zeroed;
};
static_assert(sizeof(struct allocator) == TINE_CURSOR_STRIDE_, "tine.h knows the stride");

struct allocator_set {
  struct vector allocators;
  uint32_t first_active;
  uint64_t allocated_bytes; // Includes the unused part of each cursor's run.
  uint64_t freed_bytes;
};

static inline struct allocator *allocator_get(const struct allocator_set *set, size_t index) {
  return (struct allocator *)set->allocators.items + index;
}

// Whether it has been used enough to claim whole spans.
static inline bool allocator_is_busy(const struct allocator *allocator) {
  return allocator->recent_use_bytes >= 16 * KIB;
}

// The cursor must not be empty.
ALWAYS_INLINE void *allocator_bump(struct allocator *allocator) {
  char *object = allocator->cursor.next;
  allocator->cursor.next += allocator->slot_bytes;
  return object;
}

// Most runs in a fragmented heap are too short to be worth a call.
ALWAYS_INLINE void zero_slots(void *start, size_t size_bytes) {
  if (size_bytes > 4 * GRANULE_BYTES) {
    memset(start, 0, size_bytes);
    return;
  }
  size_t inset = size_bytes > 2 * GRANULE_BYTES ? GRANULE_BYTES : 0;
  char *first = start, *last = first + size_bytes - GRANULE_BYTES;
  memset(first, 0, GRANULE_BYTES);
  memset(first + inset, 0, GRANULE_BYTES);
  memset(last - inset, 0, GRANULE_BYTES);
  memset(last, 0, GRANULE_BYTES);
}

// A run is zeroed at once, and should still be in the first-level cache when it is used.
enum { RUN_BYTES = 8 * KIB };

ALWAYS_INLINE void allocator_start_run(struct allocator_set *set, struct allocator *allocator,
                                       uintptr_t start, size_t slot_count) {
  size_t size_bytes = slot_count * allocator->slot_bytes;
  allocator->cursor = (tine_cursor){(char *)start, (char *)start + size_bytes};
  STORE_RELAXED(set->allocated_bytes, set->allocated_bytes + size_bytes);
  if (allocator->zeroed) zero_slots((void *)start, size_bytes);
}

// Takes the lowest run out of `slots`, leaving there what exceeds `max_bytes`.
ALWAYS_INLINE struct bit_run take_limited_run(uint64_t *slots, size_t slot_bytes,
                                              size_t max_bytes) {
  uint64_t all = *slots;
  struct bit_run run = take_bit_run(slots);
  if (LIKELY(run.count * slot_bytes <= max_bytes)) return run;
  run.count = (unsigned)max_size(1, max_bytes / slot_bytes);
  *slots = all & ~make_low_mask(run.first + run.count);
  return run;
}

// Unlocked. Gives the cursor, which is empty, the next run of `claimed`, which is not.
ALWAYS_INLINE void allocator_next_run(struct allocator_set *set, struct allocator *allocator) {
  size_t slot_bytes = allocator->slot_bytes;
  struct bit_run run = take_limited_run(&allocator->claimed, slot_bytes, RUN_BYTES);
  allocator_start_run(set, allocator, allocator->claimed_start + run.first * slot_bytes, run.count);
}

// Unlocked. Gives the cursor, which is empty, another run from the spans that it owns.
bool allocator_advance(struct allocator_set *set, struct allocator *allocator);

// Gives the pool's cursor, which is empty, a run of at most `max_slots`, from spans that it does
// not own yet. The set may grow and move. null if the heap is full.
struct allocator *allocator_refill(struct allocator_set *set, struct pool *pool, size_t max_slots);

// Unlocked. Keeps a freed object for this thread to reuse, unless it has enough of them.
ALWAYS_INLINE bool allocator_keep_freed(struct allocator_set *set, struct allocator *allocator,
                                        void *object) {
  if (!allocator->freed_room) return false;
  *(void **)object = allocator->freed;
  allocator->freed = object;
  allocator->freed_room--;
  STORE_RELAXED(set->freed_bytes, set->freed_bytes + allocator->slot_bytes);
  return true;
}

// Unlocked. The allocator must have a freed object.
ALWAYS_INLINE void *allocator_reuse_freed(struct allocator_set *set, struct allocator *allocator) {
  void *object = allocator->freed;
  allocator->freed = *(void **)object;
  allocator->freed_room++;
  STORE_RELAXED(set->allocated_bytes, set->allocated_bytes + allocator->slot_bytes);
  if (allocator->zeroed)
    zero_slots(object, allocator->slot_bytes);
  else
    *(void **)object = nullptr;
  return object;
}

// Hands the objects kept by allocator_keep_freed back to their spans.
void allocator_flush_freed(struct allocator *allocator);

// At the start of a pause. If the thread cannot be inside an allocation, `drop_runs` ends its runs.
void allocators_withdraw(struct allocator_set *set, bool drop_runs);

// At the end of a pause.
void allocators_restore(struct allocator_set *set);

// For a thread that is gone. The set is then as good as new, apart from its counts.
void allocators_retire(struct allocator_set *set);

// Exact for the calling thread; for a running one, as of some recent moment.
uint64_t allocators_get_allocated_bytes(const struct allocator_set *set);
