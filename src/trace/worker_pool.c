#include "trace/worker_pool.h"

#include <limits.h>

#include "mutator/thread.h"
#include "platform/clock.h"
#include "platform/limits.h"
#include "platform/sandbox.h"
#include "platform/tools.h"
#include "support/arena.h"
#include "support/settings.h"

constexpr unsigned DEFAULT_WORKER_LIMIT = 16; // Marking is bound by memory beyond this.
constexpr unsigned MAX_HELPER_COUNT = 255;
constexpr unsigned COORDINATOR_SPIN_COUNT = 2000;

static struct helper {
  struct os_thread thread;
  struct marker *marker; // Kept for the next pause.
} *helpers;

// Sequentially consistent, so that a helper either sees a wake-up or is seen to be asleep.
static struct {
  unsigned helper_count, cpu_count;
  void (*help)(struct marker *marker);
  uint32_t wake_count;
  bool has_sleepers, is_dismissed, is_sharing;
  uint64_t cpu_ns;
} pool;

unsigned worker_pool_get_limit(void) {
  // Valgrind runs one thread at a time, and knows the heap to be defined only during a pause.
  if (settings.mode == MODE_SERIAL || tools_has_valgrind || embedder.is_cooperative) return 1;
  if (settings.threads) return (unsigned)settings.threads;
  if (!pool.cpu_count) pool.cpu_count = limits_get_cpu_count();
  return (unsigned)min_size(pool.cpu_count, DEFAULT_WORKER_LIMIT);
}

bool worker_pool_may_create_threads(void) {
  bool is_requested = (settings.threads > 1 && settings_is_explicit("threads")) ||
                      (settings.mode == MODE_PARALLEL && settings_is_explicit("mode"));
  return !threads_any_is_suspended() && (is_requested || sandbox_allows_threads());
}

static void run_helper(void *marker) {
  for (;;) {
    uint32_t wake_count = __atomic_load_n(&pool.wake_count, __ATOMIC_SEQ_CST);
    pool.help(marker);
    __atomic_store_n(&pool.has_sleepers, true, __ATOMIC_SEQ_CST);
    if (__atomic_load_n(&pool.is_dismissed, __ATOMIC_SEQ_CST)) return;
    futex_wait(&pool.wake_count, wake_count, 0);
  }
}

void worker_pool_start(unsigned helper_count, void (*help)(struct marker *marker)) {
  ASSERT(!pool.helper_count && !is_world_stopped);
  if (!helper_count || !worker_pool_may_create_threads()) return;
  if (!helpers) helpers = arena_allocate(MAX_HELPER_COUNT * sizeof *helpers);
  pool.help = help;
  pool.is_dismissed = false;
  for (; helpers && pool.helper_count < helper_count; pool.helper_count++) {
    struct helper *helper = &helpers[pool.helper_count];
    if (!helper->marker) helper->marker = arena_allocate(sizeof *helper->marker);
    if (!helper->marker || !os_start_thread(&helper->thread, run_helper, helper->marker)) return;
  }
}

void worker_pool_dismiss(void) {
  if (!pool.helper_count) return;
  __atomic_store_n(&pool.is_dismissed, true, __ATOMIC_SEQ_CST);
  worker_pool_wake();
}

void worker_pool_join(void) {
  while (pool.helper_count) os_join_thread(&helpers[--pool.helper_count].thread);
}

unsigned worker_pool_count_helpers(void) {
  return pool.helper_count;
}

void worker_pool_wake(void) {
  __atomic_add_fetch(&pool.wake_count, 1, __ATOMIC_SEQ_CST);
  if (__atomic_exchange_n(&pool.has_sleepers, false, __ATOMIC_SEQ_CST))
    futex_wake(&pool.wake_count, INT_MAX);
}

void worker_pool_begin_sharing(void) {
  STORE_RELAXED(pool.is_sharing, true);
  worker_pool_wake();
}

void worker_pool_end_sharing(void) {
  STORE_RELAXED(pool.is_sharing, false);
}

bool worker_pool_is_sharing(void) {
  return LOAD_RELAXED(pool.is_sharing);
}

// A helper that holds work may be waiting for this CPU.
void worker_pool_back_off(unsigned spin_count) {
  spin_count < COORDINATOR_SPIN_COUNT ? cpu_relax()
                                      : futex_wait(&(uint32_t){0}, 0, 10 * MICROSECOND_NS);
}

bool worker_pool_has_sleepers(void) {
  return LOAD_RELAXED(pool.has_sleepers);
}

bool worker_pool_is_dismissed(void) {
  return LOAD_RELAXED(pool.is_dismissed);
}

uint64_t worker_pool_get_cpu_ns(void) {
  return LOAD_RELAXED(pool.cpu_ns);
}

void worker_pool_record_cpu_time(void) {
  static THREAD_LOCAL uint64_t recorded_ns;
  uint64_t thread_ns = clock_read_thread_cpu_ns();
  __atomic_add_fetch(&pool.cpu_ns, thread_ns - recorded_ns, __ATOMIC_RELAXED);
  recorded_ns = thread_ns;
}

void worker_pool_after_fork(void) {
  pool = (typeof(pool)){};
}
