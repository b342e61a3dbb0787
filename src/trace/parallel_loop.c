#include "trace/parallel_loop.h"

#include "trace/worker_pool.h"

static struct lock lock; // Guards `loop`. Its counts are also read without it.
static struct loop {
  loop_body_fn body;
  void *context;
  size_t count, chunk_count;
} loop;
static size_t unclaimed_count, unfinished_count;

static bool run_chunk(void) {
  lock_acquire(&lock);
  const struct loop current = loop;
  size_t first = current.count - unclaimed_count;
  size_t count = min_size(unclaimed_count, current.chunk_count);
  STORE_RELAXED(unclaimed_count, unclaimed_count - count);
  lock_release(&lock);
  if (!count) return false;
  current.body(first, first + count, current.context);
  __atomic_sub_fetch(&unfinished_count, count, __ATOMIC_RELEASE); // For the coordinator's wait.
  return true;
}

bool parallel_loop_help(void) {
  bool has_run = false;
  while (LOAD_RELAXED(unclaimed_count) && run_chunk()) has_run = true;
  return has_run;
}

void parallel_loop_run(size_t count, size_t chunk_count, bool is_long, loop_body_fn body,
                       void *context) {
  ASSERT_WORLD_STOPPED();
  if (!is_long || !worker_pool_count_helpers()) return body(0, count, context);
  lock_acquire(&lock);
  loop = (struct loop){body, context, count, chunk_count};
  STORE_RELAXED(unfinished_count, count);
  STORE_RELAXED(unclaimed_count, count);
  lock_release(&lock);
  worker_pool_begin_sharing();
  parallel_loop_help();
  for (unsigned spin_count = 0; LOAD_ACQUIRE(unfinished_count); spin_count++)
    worker_pool_back_off(spin_count);
  worker_pool_end_sharing();
}

void parallel_loop_after_fork(void) {
  lock = (struct lock){};
  unclaimed_count = 0;
}
