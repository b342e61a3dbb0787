// What the other files of this directory do at the collector's hooks. All run under the heap lock.
#pragma once

#include "libgc/adapter.h"

// pauses.c
void libgc_before_pause(void);
void libgc_push_roots(void);
void libgc_after_marking(tine_visitor *visitor);
void libgc_before_resume(void);
void libgc_after_pause(void);

// collection.c
bool libgc_defers_collection(void);

// finalization.c
void libgc_notify_due_finalizers(size_t first);

// marks.c
void libgc_clear_client_marks(void);
void libgc_call_roots_hook(void);
bool libgc_is_marked_by_client(uintptr_t start);
// Until it is called with null, GC_set_mark_bit reports its object to `visitor`.
void libgc_set_late_mark_visitor(tine_visitor *visitor);
// At the end of each call of a mark procedure.
void libgc_clear_procedure_marks(void);

// pthreads.c: threads that have finished and have not been joined.
void libgc_start_thread(void);
void libgc_finish_thread(void);
// The suspension flag of such a thread, or null for any other thread.
uint32_t *libgc_find_finished_thread(pthread_t handle);
// Registers or unregisters the calling thread. It need not hold the lock.
void libgc_set_registered(bool registered);

// statistics.c
void libgc_record_collection(void);
void libgc_notify_heap_size(void);

// threads.c
void libgc_push_corrected_stacks(void);

// toggle.c
void libgc_update_toggle_references(void);
void libgc_push_toggle_references(void);
void libgc_remove_dead_toggle_references(const struct trace *trace);

// The flags of a joinable thread. It is finished once it has unregistered or its start function has
// ended, and only then can it be flagged as suspended.
enum joinable_flags : uint32_t { THREAD_FINISHED = 1, THREAD_SUSPENDED = 2 };
