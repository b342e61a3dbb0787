#include "runtime/fork.h"

#include <errno.h>
#include <unistd.h>

#include "collector/pause.h"
#include "diagnostics/events.h"
#include "heap/copied_pages.h"
#include "heap/dirty_pages.h"
#include "heap/sharing.h"
#include "heap/sweep.h"
#include "mutator/thread.h"
#include "platform/modules.h"
#include "platform/sandbox.h"
#include "runtime/scheduler/maintenance.h"
#include "runtime/scheduler/scheduler.h"
#include "support/settings.h"
#include "trace/background_marker.h"
#include "trace/marking.h"
#include "trace/remembered_set.h"
#include "trace/worker_pool.h"
#include "weak/weak_maps.h"

enum { SMALL_HEAP_BYTES = 6 * MIB };

// A program may call the handlers itself around a fork that runs them too. Guarded by the heap
// lock.
static unsigned prepared_count;

static void begin_sharing(void) {
  size_t used_bytes = heap.used_bytes;
  sharing_begin();
  scheduler_record_adjustment(used_bytes);
}

// Other threads go on claiming slots, so the child may find their allocators half updated. It
// trusts only the spans: what those threads had claimed is garbage that the next full collection
// frees.
static void drop_other_threads(void) {
  for (struct thread *thread = threads, *next; thread; thread = next) {
    next = thread->next;
    if (thread == current_thread) continue;
    vector_free(&thread->allocators.allocators);
    thread->allocators.first_active = 0;
    thread_remove(thread);
  }
}

static void park_owned_spans(void) {
  EACH_BLOCK_IN(BLOCKS_SPAN_START, span) {
    if (heap.spans[span].state != SPAN_OWNED) continue;
    heap.spans[span].state = SPAN_PARKED;
    memset(span_get_bitmap(BITMAP_UNUSED, span), 0, BITMAP_WORDS * sizeof(uint64_t));
  }
}

// The parent's locks, descriptors and threads are not the child's. Each of these calls only its own
// layer and those below, so the order is that of the layers, which scripts/check-layers checks.
static void reset_process_state(void) {
  sandbox_after_fork();
  modules_after_fork();
  blocks_end_reservation(false);
  dirty_pages_after_fork();
  threads_after_fork();
  worker_pool_after_fork();
  marking_after_fork();
  background_marker_after_fork();
  weak_maps_unlock_all();
  scheduler_end_cycle(true);
}

// Any thread of the child may run this, since the one that forked has no cursors until it is done.
static void adopt_heap(void) {
  *heap_lock.fork_state = FORK_HANDLED;
  sharing_inherit();
  copied_pages_start();
  EACH_THREAD(thread) allocators_retire(&thread->allocators);
  park_owned_spans();
  remembered_set_inherit();
  sweep_promote_all();
  maintenance_after_fork();
  bool tracks_writes = scheduler_after_fork();
  heap.collection_count += 2; // No span counts as being filled any more.
  // A small inheritance is cheap to rescan. A large one is tracked before the child can drop the
  // rights for that.
  if (heap.span_bytes >= SMALL_HEAP_BYTES || settings.verify)
    pause_set_write_tracking(tracks_writes);
}

static void notify_child(void) {
  events_emit(&(struct event){.kind = EVENT_FORKED, .after_bytes = heap.used_bytes});
}

// On the thread that forked. Many children only exec, and adopting a small heap would double the
// cost of their fork.
static void start_child(bool may_wait) {
  bool was_alone = !threads || (threads == current_thread && !threads->next);
  reset_process_state();
  if (current_thread) current_thread->id = gettid();
  if (!embedder.is_cooperative) drop_other_threads(); // The runtime owns its mutators.
  if (may_wait && was_alone && heap.span_bytes < SMALL_HEAP_BYTES) {
    *heap_lock.fork_state = FORK_ADOPTION_DEFERRED;
    thread_hide_cursors();
  } else {
    adopt_heap();
  }
  notify_child();
}

// Only the child of a process with one thread may start threads after a raw fork. That one is
// running and may be allocating, so the heap stays as it is, which only costs sharing.
static void start_child_from_later_thread(void) {
  *heap_lock.fork_state = FORK_HANDLED;
  reset_process_state();
  threads->id = getpid();
  notify_child();
}

void fork_prepare(void) {
  lock_heap();
  if (prepared_count++) return;
  int saved_errno = errno;
  sandbox_begin_caching(); // The child inherits the answer for its own handler.
  sandbox_get_level();
  background_marker_park();
  scheduler_end_cycle(false);
  scheduler_refresh_sharing();
  begin_sharing();
  weak_maps_lock_all();
  modules_before_fork();
  errno = saved_errno;
}

void fork_resume_parent(void) {
  if (--prepared_count == 0) {
    weak_maps_unlock_all();
    background_marker_resume();
    sandbox_end_caching();
  }
  unlock_heap();
}

void fork_resume_child(void) {
  int saved_errno = errno;
  // A caller that holds the heap lock would not come back for the rest before using the heap.
  if (--prepared_count == 0) {
    start_child(heap_lock_depth == 1);
    sandbox_end_caching();
  }
  errno = saved_errno;
  unlock_heap();
}

static void handle_raw_fork(void) {
  heap.marker_running = false;
  sandbox_check_raw_fork();
  sharing_begin_without_sentinel();
  if (gettid() != getpid() && threads && !threads->next)
    start_child_from_later_thread();
  else
    start_child(false);
}

NOINLINE void fork_catch_up(void) {
  int saved_errno = errno;
  *heap_lock.fork_state == FORK_ADOPTION_DEFERRED ? adopt_heap() : handle_raw_fork();
  errno = saved_errno;
}

bool fork_install_handlers(void) {
  // They call death callbacks, so a cooperative runtime calls them itself where that is safe.
  return embedder.is_cooperative ||
         libc_register_fork_handlers(fork_prepare, fork_resume_parent, fork_resume_child);
}
