#include "weak/finalizer_calls.h"

#include "mutator/heap_lock.h"
#include "mutator/thread.h"
#include "weak/finalizers.h"

constexpr int MAX_NESTING_LEVEL = 16;
constexpr uintptr_t SENTINEL_MASK = 0x9e3779b97f4a7c15;

static bool is_manual;

// Guarded by the heap lock. Static data is a root, so `data` stays alive.
static struct notifier {
  void (*notify)(void *data);
  void *data;
  uint64_t queued_total; // finalizers_get_queued_total() at the last call.
} notifier;

// The calling thread's innermost automatic run, which may have been abandoned.
static THREAD_LOCAL struct run {
  uintptr_t
      sentinel;   // The address of a word in its frame, which holds that address ^ SENTINEL_MASK.
  uint32_t level; // Zero if there is no run.
  uint32_t skipped_count;
  uint32_t collection_count; // At the last attempt.
  uint32_t call_count;       // finalizers_get_thread_call_count() at the last attempt.
} current_run;

void finalizer_calls_set_manual(bool manual) {
  STORE_RELAXED(is_manual, manual);
}

void finalizer_calls_set_notifier(void (*notify)(void *data), void *data) {
  HOLD_HEAP_LOCK;
  notifier = (struct notifier){.notify = notify, .data = data};
}

// Any other stack may be a suspended coroutine's, or may have been unmapped.
READS_ANY_MEMORY static bool is_abandoned(uintptr_t frame) {
  uintptr_t sentinel = current_run.sentinel;
  struct thread *thread = current_thread;
  if (!thread || !os_stack_contains(&thread->stack, sentinel) ||
      !os_stack_contains(&thread->stack, frame))
    return false;
  return frame >= sentinel || *(const volatile uintptr_t *)sentinel != (sentinel ^ SENTINEL_MASK);
}

static bool must_skip(enum finalizer_backoff backoff, uint32_t collection_count) {
  struct run *run = &current_run;
  if (backoff == BACKOFF_ATTEMPTS) return ++run->skipped_count < 1U << run->level;
  // A run that has moved on to another finalizer was not abandoned.
  if (run->call_count != finalizers_get_thread_call_count())
    run->skipped_count = 0;
  else
    run->skipped_count += collection_count != run->collection_count;
  run->call_count = finalizers_get_thread_call_count();
  run->collection_count = collection_count;
  return run->skipped_count < 1U << run->level;
}

// Without instrumentation, so that the sentinel is on the real stack.
READS_ANY_MEMORY static NOINLINE void run_unless_nested(enum finalizer_backoff backoff,
                                                        uint32_t collection_count) {
  volatile uintptr_t sentinel = 0;
  if (current_run.level && is_abandoned((uintptr_t)&sentinel)) current_run.level = 0;
  if (current_run.level && must_skip(backoff, collection_count)) return;
  sentinel = (uintptr_t)&sentinel ^ SENTINEL_MASK;
  uint32_t level = (uint32_t)min_size(current_run.level + 1, MAX_NESTING_LEVEL);
  current_run = (struct run){.sentinel = (uintptr_t)&sentinel,
                             .level = level,
                             .collection_count = collection_count,
                             .call_count = finalizers_get_thread_call_count() + 1};
  finalizers_run();
  current_run = (struct run){0}; // The queue is empty, and any outer run may be an abandoned one.
}

void finalizer_calls_run_automatically(enum finalizer_backoff backoff) {
  lock_heap();
  struct notifier previous = notifier;
  notifier.queued_total = finalizers_get_queued_total();
  bool has_new_calls = notifier.queued_total != previous.queued_total;
  uint32_t collection_count = heap.collection_count;
  unlock_heap();
  if (previous.notify && has_new_calls) previous.notify(previous.data);
  if (!previous.notify && !LOAD_RELAXED(is_manual)) run_unless_nested(backoff, collection_count);
}
