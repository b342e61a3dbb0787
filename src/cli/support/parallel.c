#include "cli/support/parallel.h"

#include <glib.h>
#include <sched.h>
#include <stdatomic.h>

// Beyond this, threads queue on the kernel's locks and only take time from the target.
enum { MAX_THREADS = 8 };

typedef struct {
  atomic_size_t next_index; // Hands out indexes; results are published by joining the threads.
  size_t count;
  ParallelJob *job;
  void *context;
} Work;

static void *run_jobs(void *argument) {
  Work *work = argument;
  for (size_t index; (index = atomic_fetch_add(&work->next_index, 1)) < work->count;)
    work->job(index, work->context);
  return nullptr;
}

// GLib 2.74's g_get_num_processors ignores the affinity mask.
static size_t count_available_processors(void) {
  cpu_set_t allowed;
  return sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : MAX_THREADS;
}

void parallel_for(size_t count, ParallelJob *job, void *context) {
  Work work = {0, count, job, context};
  size_t thread_count = count_available_processors();
  thread_count = MIN(MIN(thread_count, count), (size_t)MAX_THREADS);
  GThread *threads[MAX_THREADS] = {nullptr};
  for (size_t i = 1; i < thread_count; i++)
    threads[i] = g_thread_try_new("tine", run_jobs, &work, nullptr);
  run_jobs(&work);
  for (size_t i = 1; i < thread_count; i++)
    if (threads[i]) g_thread_join(threads[i]);
}
