// Starting the collector, and attaching threads to it. None of these needs the heap lock.
#pragma once

#include "mutator/thread.h"

// Starts the collector unless it has started. On failure, report_get_last_error says why.
[[nodiscard]] bool runtime_start(void);

// Starts the collector too. Null if memory has run out.
struct thread *runtime_attach_thread_slowly(void);

static inline struct thread *runtime_attach_thread(void) {
  return LIKELY(current_thread) ? current_thread : runtime_attach_thread_slowly();
}

// As thread_call_blocked and thread_call_unblocked, on a thread that may not be attached yet.
void *runtime_call_blocked(void *(*function)(void *), void *argument);
void *runtime_call_unblocked(void *(*function)(void *), void *argument);
