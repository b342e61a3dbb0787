// Sampled allocation sites. Guarded by the heap lock, apart from the inline functions.
//
// A sample is taken when a thread's count of allocated bytes crosses a random threshold. That count
// moves only when a cursor gets a new run, so the fast paths know nothing of it. Each sample stands
// for the bytes between two thresholds, and lasts as long as its object.
#pragma once

#include "diagnostics/dump_stream.h"
#include "mutator/thread.h"
#include "support/settings.h"
#include "trace/trace.h"

// Returns the object.
void *sampling_check_threshold(void *object);

// For an object, or null, that the calling thread has just allocated on a slow path.
static inline void *sampling_record_allocation(void *object) {
  return UNLIKELY(settings.sample_allocations) && object &&
                 UNLIKELY(current_thread->allocators.allocated_bytes >=
                          current_thread->next_sample_bytes)
             ? sampling_check_threshold(object)
             : object;
}

// For each hash of an address, whether a sampled object may have it. Null before the first sample.
extern uint8_t *sampling_filter;
void sampling_remove(uintptr_t object);

static inline bool sampling_has_begun(void) {
  return LOAD_RELAXED(sampling_filter) != nullptr;
}

static inline void sampling_record_free(uintptr_t object) {
  if (UNLIKELY(sampling_has_begun())) sampling_remove(object);
}

// In a pause.
void sampling_dump(struct dump_stream *stream, enum side_bitmap members);
