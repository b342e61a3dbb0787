// Stopping and resuming the other threads.
//
// A signal stops a thread at any instruction, except between defer_stops and allow_stops. Code
// there must not wait for a lock.
#pragma once

#include "mutator/thread.h"

// Under the heap lock, by a thread that attaches or detaches.
void world_register_thread(bool is_first);
void world_unregister_thread(void);

int world_get_suspend_signal(void);

// Before a thread sleeps for the heap lock, whose holder may be waiting for it to stop.
void world_unblock_suspend_signal(void);

// Whether threads call pinned_memory_probe_thread as they stop. Set under the heap lock.
extern bool world_probes_threads;

// Under the heap lock. `action` runs with the other threads stopped and the loaded libraries fixed,
// and must end by calling world_resume.
void world_stop_and_run(void (*action)(void *), void *context);

// Under the heap lock.
void world_stop(void);
void world_resume(void);

// Under the heap lock, on an attached thread. Keeps a thread stopped, across pauses, until
// world_resume_thread. A blocked thread, which may be the caller, stops when its call ends.
void world_suspend_thread(struct thread *thread);
void world_resume_thread(struct thread *thread);

// Only the thread itself and its signal handler use these.
struct stop_deferral {
  volatile bool deferring, requested;
};
extern THREAD_LOCAL struct stop_deferral stop_deferral;

void world_stop_self(void);

static inline void defer_stops(void) {
  stop_deferral.deferring = true;
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
}

static inline void allow_stops(void) {
  __atomic_signal_fence(__ATOMIC_SEQ_CST);
  stop_deferral.deferring = false;
  if (UNLIKELY(stop_deferral.requested)) world_stop_self();
}
