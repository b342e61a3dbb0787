// Joinable threads and their results, which are roots until the thread is joined or detached.
//
// Guarded by the heap lock.
#pragma once

#include <pthread.h>

#include "heap/object.h"
#include "support/table.h"

// Keyed by pthread_t. The entry's flags are the embedder's.
struct joinable_thread {
  struct table_entry entry;
  uint64_t serial_number; // Distinguishes the threads that have had this pthread_t.
  void *result;
};

struct joinable_thread *thread_results_find(pthread_t thread);

// The calling thread's entry. A thread that was joined without the wrapper leaves one behind, which
// the next thread with its id removes here.
struct joinable_thread *thread_results_find_own(void);

// Null if memory has run out.
struct joinable_thread *thread_results_add_own(void);

void thread_results_remove(struct joinable_thread *thread);

void thread_results_visit_roots(tine_visitor *visitor);
