#include "mutator/thread_results.h"

static struct table joinable_threads = TABLE_OF(struct joinable_thread);
static THREAD_LOCAL uint64_t own_serial_number; // Zero until the thread has had an entry.

struct joinable_thread *thread_results_find(pthread_t thread) {
  return table_find(&joinable_threads, (uintptr_t)thread);
}

struct joinable_thread *thread_results_find_own(void) {
  struct joinable_thread *thread = thread_results_find(pthread_self());
  if (!thread || thread->serial_number == own_serial_number) return thread;
  thread_results_remove(thread);
  return nullptr;
}

struct joinable_thread *thread_results_add_own(void) {
  static uint64_t last_serial_number;
  struct joinable_thread *thread = table_add(&joinable_threads, (uintptr_t)pthread_self());
  if (thread) thread->serial_number = own_serial_number = ++last_serial_number;
  return thread;
}

void thread_results_remove(struct joinable_thread *thread) {
  table_remove(&joinable_threads, thread);
}

void thread_results_visit_roots(tine_visitor *visitor) {
  for (size_t i = 0; i < table_count(&joinable_threads); i++)
    tine_visit_pinned(visitor,
                      ((struct joinable_thread *)table_get_entry(&joinable_threads, i))->result);
}
