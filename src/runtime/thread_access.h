// Attached threads as a front end sees them. To a front end, struct thread is opaque.
//
// Guarded by the heap lock, unless a comment says otherwise.
#pragma once

#include "mutator/thread.h"

// Needs no lock.
static inline bool thread_is_attached(void) {
  return current_thread != nullptr;
}

// Null if no attached thread has this handle.
struct thread *threads_find(pthread_t handle);

// Whether world_suspend_thread has stopped it.
bool thread_is_suspended(const struct thread *thread);

// Whether its id is the process's.
bool thread_is_main(const struct thread *thread);

// In a pause: the threads that the pause has stopped.
void threads_each_stopped(void (*visit)(pthread_t handle, void *context), void *context);

// The high end of the calling thread's own stack, or zero if that is unknown. Without the lock, on
// a thread that need not be attached.
uintptr_t thread_find_native_stack_end(void);

// The high end of the stack that the thread runs on, for a client that switches stacks. Only the
// thread itself may call these without the lock.
uintptr_t thread_get_stack_end(const struct thread *thread);
void thread_set_stack_end(struct thread *thread, uintptr_t end);

// From now on the stack's end is read from the client's `variable` in each pause.
void thread_bind_stack_end(struct thread *thread, const volatile uintptr_t *variable);
bool thread_has_bound_stack_end(const struct thread *thread);

// In the push_roots hook. `correct` may change each thread's saved stack pointer, and the stack is
// then scanned from the new value as well.
void threads_push_corrected_stacks(void (*correct)(void **stack_pointer, void *handle));

// Needs no lock. What the calling thread has allocated; zero if it is not attached.
uint64_t thread_get_allocated_bytes(void);

// Adds to a thread's totals, for a client that manages free lists of its own.
void thread_record_allocated(struct thread *thread, size_t size_bytes);
void thread_record_freed(struct thread *thread, size_t size_bytes);

// Needs no lock. The offset of tine_cursors_ from the thread pointer, which all threads share.
ptrdiff_t thread_get_cursor_table_offset(void);

// Tells the collector that the client expects marker threads to be created, so a seccomp filter
// must allow that. Returns how many may mark besides the coordinator.
unsigned threads_permit_markers(void);
