// The scheduler: asks the policy for plans, has the collector carry them out, and reports back.
//
// Unless a comment says otherwise, these need the heap lock and an attached thread. They collect
// nothing while collection is disabled, or from inside another collection's hooks.
#pragma once

#include "format/event.h"

void scheduler_start(void);

// After an option or another input of the policy has changed.
void scheduler_update(void);

bool scheduler_may_collect(void);

// Calls nest.
void scheduler_disable(void);
void scheduler_enable(void);

// Whatever the policy asks for before this many more bytes are allocated.
void scheduler_collect_if_due(size_t request_bytes);

void scheduler_collect_minor(enum collection_cause cause);

// The whole heap, in one pause. With `compacts`, it moves all that it can.
void scheduler_collect_full(enum collection_cause cause, bool compacts);

// A major collection in the scope and the manner that the policy prefers, so it may only be begun.
void scheduler_begin_major(enum collection_cause cause);

// After an allocation has failed: runs a minor collection if that may help, and says whether it
// did.
bool scheduler_try_minor(void);

// A little of the work that a concurrent cycle has left. Returns whether there is more.
bool scheduler_advance_cycle(void);

// Finishes a cycle that is sweeping, and with `abandons_marking` discards any other.
void scheduler_end_cycle(bool abandons_marking);

// heap.used_bytes has changed from this, without any allocation or collection.
void scheduler_record_adjustment(size_t before_bytes);

// Reclaims for allocation the spans that no other process shares any more.
void scheduler_refresh_sharing(void);

// The program expects to need this much. It buys headroom, though less than was asked for.
void scheduler_hint_heap_size(size_t size_bytes);

// Needs no lock.
size_t scheduler_get_hinted_bytes(void);

// Memory that objects gained or gave up outside the heap.
void scheduler_report_external(ptrdiff_t change_bytes);

bool scheduler_is_in_cycle(void);

// In a forked child, once all that it inherited is old. Returns whether writes must be tracked.
bool scheduler_after_fork(void);

// Without the lock, at the end of any call that may have collected: runs due finalizers.
void scheduler_run_deferred_work(void);

struct scheduler_metrics {
  size_t live_bytes, tenured_bytes, survivor_bytes, target_bytes;
  uint64_t allocated_at_pause_bytes;
  unsigned tenuring_threshold;
};
struct scheduler_metrics scheduler_get_metrics(void);
