// Having the kernel track writes to old objects that have no write barrier.
//
// A first write to a protected page costs a fault, so only blocks that hold old references and are
// not being allocated into are tracked. A block that is not tracked counts as all written, which is
// always right: that is also the fallback when the kernel cannot help or its record is in doubt.
// A forked worker then still has heap/copied_pages.h for what it inherited.
#pragma once

#include "heap/heap.h"

// In a pause: reports every range without a barrier that may have been written since the last
// dirty_pages_rearm.
void dirty_pages_report(void (*visit)(struct range written));

// At the end of a pause that has reported what was written, or that leaves no young objects.
// `known_thread_count` is as for pinned_memory_may_exist.
void dirty_pages_rearm(size_t known_thread_count);

// Stops using the kernel until the next dirty_pages_rearm.
void dirty_pages_stop_tracking(void);

// Lifts the protection of blocks that are about to be filled, in as few system calls as it can.
void dirty_pages_expect_writes(size_t first, size_t count);
void dirty_pages_apply_expected(void);

// In a forked child, where the parent's record does not apply.
void dirty_pages_after_fork(void);

bool dirty_pages_is_tracking(void);

// False once the kernel has refused, or if the option is off.
bool dirty_pages_can_track(void);

// Whether the last dirty_pages_rearm protected nothing, because memory may be pinned.
bool dirty_pages_is_suspended(void);

// Protected pages that were written between the last two pauses.
size_t dirty_pages_get_fault_count(void);

// Why the kernel cannot track writes, or null if it can.
const char *dirty_pages_describe_limitation(void);
