#include "trace/marking.h"

#include <string.h>

#include "platform/clock.h"
#include "support/arena.h"
#include "trace/parallel_loop.h"
#include "trace/remembered_set.h"
#include "trace/root_queue.h"
#include "trace/roots.h"
#include "trace/worker_pool.h"

constexpr uint64_t IDLE_SPIN_NS = 50 * MICROSECOND_NS;
constexpr uint64_t BACKGROUND_POLL_NS = 100 * MICROSECOND_NS;
constexpr size_t TAKEN_ENTRIES = 128;
constexpr size_t CARD_BATCH_BLOCKS = 32;
constexpr size_t SHAREABLE_DEPTH = 16;
constexpr size_t SHAREABLE_ROOT_BYTES = 256 * KIB;
constexpr size_t ROOT_PREFETCH_DISTANCE = 2; // In ranges.
constexpr size_t ROOT_PREFETCH_BYTES = 2 * KIB;

// The markers of one drain. Helpers join and leave as work comes and goes, so the coordinator never
// waits for one that has not started. Guarded by old_trace's or young_trace's lock, whichever runs;
// the fields are also read without it, as hints.
static struct workers {
  struct trace *trace; // null between drains.
  uint64_t deadline_ns;
  uint32_t busy;      // Markers that hold work.
  unsigned searching; // Markers that are awake and hold none.
  unsigned most_busy;
} workers;

static struct marker *coordinator;

static void take_entries(struct marker *marker, struct vector *entries) {
  size_t count = min_size(divide_up(entries->count, 2), TAKEN_ENTRIES);
  entries->count -= count;
  memcpy(marker->stack, (struct mark_entry *)entries->items + entries->count,
         count * sizeof *marker->stack);
  marker->depth = count;
}

struct card_batch {
  size_t count;
  struct {
    size_t block;
    uint64_t cards;
  } items[CARD_BATCH_BLOCKS];
};

// Scattered cards are taken several blocks at a time, so that their cache misses overlap.
static bool take_cards(struct trace *trace, struct card_batch *batch) {
  for (size_t card_count = 0; card_count < CARDS_PER_BLOCK && batch->count < CARD_BATCH_BLOCKS;
       batch->count++) {
    typeof(*batch->items) *item = &batch->items[batch->count];
    if (!trace_next_cards(trace, &item->block, &item->cards)) break;
    card_count += count_bits(item->cards);
    __builtin_prefetch(span_get_bitmap(BITMAP_ALLOCATED, item->block));
    __builtin_prefetch(span_get_bitmap(BITMAP_YOUNG, item->block));
  }
  return batch->count;
}

// With the trace's lock held, as for start_working while other markers run.
static bool may_take_work(const struct marker *marker) {
  return marker->role != MARKER_HELPER || LOAD_ACQUIRE(workers.trace) == marker->trace;
}

// A marker counts as busy from when it gets work until it finds none.
static void start_working(bool *busy) {
  if (*busy) return;
  unsigned count = __atomic_add_fetch(&workers.busy, 1, __ATOMIC_RELAXED);
  workers.most_busy = (unsigned)max_size(workers.most_busy, count);
  *busy = true;
}

static void prefetch_root(struct range range) {
  uintptr_t end = min_size(range.end, range.start + ROOT_PREFETCH_BYTES);
  for (uintptr_t line = round_down(range.start, CACHE_LINE_BYTES); line < end;
       line += CACHE_LINE_BYTES)
    __builtin_prefetch((void *)line);
}

// No deadline applies, since the ranges may change or vanish once the pause ends.
static void scan_queued_roots(struct marker *marker, bool *busy) {
  for (struct root_batch batch; root_queue_get_bytes(); marker_flush(marker)) {
    lock_acquire(&marker->trace->lock);
    bool found = may_take_work(marker) && root_queue_take(&batch);
    if (found) start_working(busy);
    lock_release(&marker->trace->lock);
    if (!found) return;
    for (size_t i = 0; i < batch.count; i++) {
      if (i + ROOT_PREFETCH_DISTANCE < batch.count)
        prefetch_root(batch.ranges[i + ROOT_PREFETCH_DISTANCE]);
      visit_words(&marker->visitor, batch.ranges[i]);
    }
  }
}

// Fills an empty stack.
static bool take_work(struct marker *marker, bool *busy) {
  struct trace *trace = marker->trace;
  struct card_batch batch;
  batch.count = 0;
  lock_acquire(&trace->lock);
  bool found =
      may_take_work(marker) && (marker->role == MARKER_COORDINATOR || !trace->coordinator_only);
  if (found && trace->pool.count)
    take_entries(marker, &trace->pool);
  else if (found && marker->role == MARKER_COORDINATOR && trace->deferred.count)
    take_entries(marker, &trace->deferred);
  else if (found && !(found = take_cards(trace, &batch)))
    STORE_RELAXED(trace->has_shared_work, false);
  if (found) start_working(busy);
  lock_release(&trace->lock);
  for (size_t i = 0; i < batch.count; i++)
    marker_push_cards(marker, batch.items[i].block, batch.items[i].cards);
  return found;
}

static void stop_working(struct marker *marker, bool *busy) {
  if (marker->depth) marker_give_away(marker, marker->depth);
  if (!*busy) return;
  struct trace *trace = marker->trace;
  lock_acquire(&trace->lock);
  trace->rescanned_bytes += marker->rescanned_bytes;
  marker->rescanned_bytes = 0;
  __atomic_sub_fetch(&workers.busy, 1, __ATOMIC_RELEASE);
  *busy = false;
  lock_release(&trace->lock);
}

static bool has_work_to_share(const struct marker *marker) {
  return marker->depth >= SHAREABLE_DEPTH ||
         (marker->depth > 1 && marker->stack[0].pointer_map < 0);
}

static void share_if_requested(struct marker *marker) {
  if (!has_work_to_share(marker) || LOAD_RELAXED(marker->trace->has_shared_work) ||
      !(LOAD_RELAXED(workers.searching) || worker_pool_has_sleepers()))
    return;
  marker_give_away(marker, marker->depth / 2);
  if (worker_pool_has_sleepers()) worker_pool_wake();
}

static bool is_past(uint64_t deadline_ns) {
  return deadline_ns != UINT64_MAX && clock_now_ns() >= deadline_ns;
}

// Returns whether it found any work.
static bool work_in_pool(struct marker *marker, bool busy) {
  scan_queued_roots(marker, &busy);
  bool worked = busy;
  if (worked) __atomic_sub_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
  while (!is_past(LOAD_RELAXED(workers.deadline_ns)) &&
         (marker->depth || take_work(marker, &busy))) {
    if (!worked) __atomic_sub_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
    worked = true;
    marker_advance(marker);
    share_if_requested(marker);
  }
  if (worked) __atomic_add_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
  if (worked && marker->role == MARKER_HELPER) worker_pool_record_cpu_time();
  stop_working(marker, &busy);
  return worked;
}

void marking_help(struct marker *marker) {
  __atomic_add_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
  for (uint64_t give_up_ns = clock_now_ns() + IDLE_SPIN_NS;
       !is_past(give_up_ns) && !worker_pool_is_dismissed(); cpu_relax()) {
    if (parallel_loop_help()) {
      worker_pool_record_cpu_time();
      give_up_ns = clock_now_ns() + IDLE_SPIN_NS;
    }
    struct trace *trace = LOAD_ACQUIRE(workers.trace);
    if (!trace || !(LOAD_RELAXED(trace->has_shared_work) || root_queue_get_bytes())) continue;
    marker_join(marker, trace, MARKER_HELPER, true);
    if (work_in_pool(marker, false)) give_up_ns = clock_now_ns() + IDLE_SPIN_NS;
  }
  __atomic_sub_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
}

bool marking_start(void) {
  if (!coordinator) coordinator = arena_allocate(sizeof *coordinator);
  return coordinator;
}

struct marker *marking_get_coordinator(struct trace *trace) {
  marker_join(coordinator, trace, MARKER_COORDINATOR, false);
  return coordinator;
}

static void on_root_source(tine_visitor *visitor, const struct root_source *source) {
  struct marker *marker = (struct marker *)visitor;
  if (marker->interior == source->interior) return;
  marker_flush(marker);
  marker->interior = source->interior;
}

// Workers scan by the heap's rule for interior pointers.
static bool queue_root(tine_visitor *visitor, struct range words) {
  return (((struct marker *)visitor)->interior == &heap_interior || heap_interior.counts_all) &&
         root_queue_add(words);
}

void marking_reach_roots(struct trace *trace) {
  tine_visitor *visitor = marking_get_visitor(trace);
  remembered_set_visit(trace, visitor);
  root_queue_trim();
  visitor->defer_words = queue_root;
  roots_visit(visitor, on_root_source, trace->skips_old_entries);
  marker_flush(coordinator);
}

// Ends when no marker holds work and none is left to take, or when all have met the deadline.
static void coordinate_workers(struct trace *trace, uint64_t deadline_ns, bool busy) {
  marker_join(coordinator, trace, MARKER_COORDINATOR, true);
  trace_has_shared_work(trace);
  STORE_RELAXED(workers.deadline_ns, deadline_ns);
  __atomic_add_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
  STORE_RELEASE(workers.trace, trace);
  worker_pool_begin_sharing();
  for (bool over = false; !over; busy = false) {
    work_in_pool(coordinator, busy);
    for (unsigned spin_count = 0; LOAD_ACQUIRE(workers.busy) &&
                                  (!LOAD_RELAXED(trace->has_shared_work) || is_past(deadline_ns));
         spin_count++)
      worker_pool_back_off(spin_count);
    lock_acquire(&trace->lock);
    over = !LOAD_ACQUIRE(workers.busy) &&
           (is_past(deadline_ns) || (!trace->deferred.count && !trace_has_shared_work(trace)));
    if (over) STORE_RELAXED(workers.trace, nullptr);
    lock_release(&trace->lock);
  }
  __atomic_sub_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
  worker_pool_end_sharing();
}

// The coordinator works alone, without atomics, until it has work to share.
bool marking_drain_until(struct trace *trace, uint64_t deadline_ns) {
  ASSERT_WORLD_STOPPED();
  marker_flush(coordinator);
  marking_get_visitor(trace);
  bool has_helpers = worker_pool_count_helpers() && !trace->on_marked;
  bool busy = false, can_share = has_helpers && root_queue_get_bytes() >= SHAREABLE_ROOT_BYTES;
  start_working(&busy);
  if (!can_share) scan_queued_roots(coordinator, &busy);
  for (bool is_due = deadline_ns == 0;
       !is_due && !can_share && (coordinator->depth || take_work(coordinator, &busy));) {
    marker_advance(coordinator);
    is_due = is_past(deadline_ns);
    can_share = has_helpers && (has_work_to_share(coordinator) || trace_has_shared_work(trace));
  }
  if (can_share)
    coordinate_workers(trace, deadline_ns, busy);
  else
    stop_working(coordinator, &busy);
  return deadline_ns == UINT64_MAX || (!trace->deferred.count && !trace_has_shared_work(trace));
}

void marking_drain_reported(struct trace *trace) {
  marker_flush(coordinator);
  if (coordinator->depth) marker_advance(coordinator);
  if (coordinator->depth || trace->has_shared_work) marking_drain(trace);
}

// Returns false if no other marker has work either.
static bool wait_for_shared_work(const struct trace *trace, uint32_t *interrupted) {
  if (!LOAD_ACQUIRE(workers.busy)) return LOAD_RELAXED(trace->has_shared_work);
  __atomic_add_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
  futex_wait(interrupted, false, BACKGROUND_POLL_NS);
  __atomic_sub_fetch(&workers.searching, 1, __ATOMIC_RELAXED);
  return true;
}

void marking_drain_concurrently(struct marker *marker, struct trace *trace, uint32_t *interrupted) {
  // The program may free an object explicitly, which clears its bit.
  marker_join(marker, trace, MARKER_CONCURRENT, true);
  do {
    bool busy = false;
    while (!LOAD_RELAXED(*interrupted) && (marker->depth || take_work(marker, &busy))) {
      marker_advance(marker);
      if (LOAD_RELAXED(workers.searching)) share_if_requested(marker);
    }
    stop_working(marker, &busy);
  } while (!LOAD_RELAXED(*interrupted) && !LOAD_RELAXED(trace->coordinator_only) &&
           wait_for_shared_work(trace, interrupted));
}

bool marking_drain_slice(struct trace *trace, uint64_t deadline_ns, more_work_fn report_more) {
  ASSERT_HEAP_LOCKED();
  if (embedder.stop_threads) embedder.stop_threads();
  marker_join(coordinator, trace, embedder.stop_threads ? MARKER_COORDINATOR : MARKER_CONCURRENT,
              heap.marker_running);
  bool busy = false, has_work = true;
  do {
    if (coordinator->depth || take_work(coordinator, &busy)) {
      marker_advance(coordinator);
      continue;
    }
    has_work = report_more(coordinator);
    marker_flush(coordinator);
  } while (has_work && !is_past(deadline_ns));
  stop_working(coordinator, &busy);
  return has_work;
}

unsigned marking_take_thread_count(void) {
  unsigned count = workers.most_busy;
  workers.most_busy = 0;
  return count;
}

void marking_after_fork(void) {
  workers = (struct workers){0};
  parallel_loop_after_fork();
  young_trace.lock = old_trace.lock = (struct lock){0};
}
