#include "runtime/allocate.h"

#include <errno.h>
#include <inttypes.h>

#include "collector/concurrent.h"
#include "diagnostics/sampling.h"
#include "heap/mixed_spans.h"
#include "runtime/dump_file.h"
#include "runtime/observers.h"
#include "runtime/runtime.h"
#include "runtime/scheduler/maintenance.h"
#include "runtime/scheduler/scheduler.h"
#include "support/report.h"
#include "support/settings.h"
#include "trace/stacks.h"
#include "weak/finalizers.h"
#include "weak/soft_references.h"

enum {
  CLOCK_INTERVAL_BYTES = 16 * KIB,
  LIST_BYTES = 4 * KIB,
  MAX_LIST_ATTEMPTS = 4,
  MAX_UNCHECKED_BYTES = 16 * KIB,
  STRESS_YOUNG_PER_OLD = 3,
  ZEROED_PIECE_BYTES = 1 * MIB,
};

static THREAD_LOCAL uint64_t next_clock_read_bytes;

static void apply_stress(void) {
  static uint64_t allocations, collections;
  if (++allocations % settings.stress_allocations) return;
  if (settings.generational &&
      (++collections % (STRESS_YOUNG_PER_OLD + 1) || concurrent_get_phase() != CYCLE_IDLE))
    scheduler_collect_minor(CAUSE_STRESS);
  else
    scheduler_begin_major(CAUSE_STRESS);
}

// Claimed by all threads since the last check for a due collection. Guarded by the heap lock.
static size_t unchecked_bytes;

// A rarely used allocator takes the lock for every few objects, and a busy one for every few spans.
// If both checked, most collections would start in a program's rarest allocations, where on libgc
// almost none do. Guile's usleep, for one, returns early if a collection starts just before it.
static bool skips_collection_check(const struct object_type *type, size_t size_bytes) {
  if (size_bytes > RUN_BYTES || unchecked_bytes >= MAX_UNCHECKED_BYTES ||
      settings.stress_allocations)
    return false;
  const struct allocator *allocator = get_own_allocator(type_get_allocator_index(type, size_bytes));
  return !allocator || !allocator_is_busy(allocator);
}

static void collect_as_needed(size_t request_bytes) {
  unchecked_bytes = 0;
  if (UNLIKELY(settings.stress_allocations)) apply_stress();
  if (maintenance_is_due()) maintenance_run(false);
  scheduler_collect_if_due(request_bytes);
}

static void *take_slot(const struct object_type *type, size_t size_bytes) {
  struct allocator_set *set = &current_thread->allocators;
  size_t index = type_get_allocator_index(type, size_bytes);
  // A hook or a finalizer may have refilled the cursor since it was found empty.
  struct allocator *allocator = index < set->allocators.count ? allocator_get(set, index) : nullptr;
  if (!allocator ||
      (allocator->cursor.next == allocator->cursor.limit && !allocator_advance(set, allocator)))
    allocator = allocator_refill(set, type_get_pool(type, size_bytes),
                                 settings.stress_allocations ? 1 : SIZE_MAX);
  thread_publish_cursors();
  return allocator ? allocator_bump(allocator) : nullptr;
}

// When no block is free, a slot of a larger class is better than none, if it is as well aligned.
static void *take_larger_slot(const struct object_type *type, size_t size_bytes) {
  if (!heap.fill_any_hole || !type->public.element_bytes) return nullptr;
  size_t size_class = size_class_from_bytes(size_bytes),
         alignment_bit = find_lowest_bit(size_class_get_bytes(size_class));
  while (++size_class < SIZE_CLASS_COUNT) {
    const struct pool *pool = &type->pools[size_class];
    if (pool->listed && find_lowest_bit(pool->slot_bytes) >= alignment_bit)
      return take_slot(type, pool->slot_bytes);
  }
  return nullptr;
}

// Stale words do no harm to a marker, but a callback must never see them, even in a child that
// another thread forks meanwhile. The verifier would report those in exact references.
static void zero_now_or_later(const struct object_type *type, struct range dirty,
                              struct range *later) {
  if (!type->zeroed || dirty.start >= dirty.end) return;
  if (type_has_callbacks(type) || (settings.verify && !type->ambiguous)) {
    memset((void *)dirty.start, 0, dirty.end - dirty.start);
    return;
  }
  *later = dirty;
  heap.spans[block_get_span(block_from_address(dirty.start))].is_being_zeroed = true;
}

// A pause waits for the end of each piece, so a compaction never updates a half-zeroed word.
static void zero_in_pieces(struct range range) {
  if (range.start >= range.end) return;
  struct span *state = &heap.spans[block_get_span(block_from_address(range.start))];
  for (size_t size_bytes; range.start < range.end; range.start += size_bytes) {
    size_bytes = min_size(range.end - range.start, ZEROED_PIECE_BYTES);
    defer_stops();
    memset((void *)range.start, 0, size_bytes);
    allow_stops();
  }
  STORE_RELEASE(state->is_being_zeroed, false);
}

static void *take(const struct object_type *type, size_t size_bytes, struct range *to_zero) {
  if (size_bytes <= MAX_SLOT_BYTES) {
    void *object = take_slot(type, size_bytes);
    return object ? object : take_larger_slot(type, size_bytes);
  }
  struct block_run run = span_create_large(type, size_bytes);
  if (!run.first) return nullptr;
  current_thread->allocators.allocated_bytes += heap.infos[run.first].slot_bytes;
  zero_now_or_later(type, run.dirty, to_zero);
  return (void *)block_get_address(run.first);
}

static void finish(struct range to_zero, int saved_errno) {
  observers_record_growth();
  if (embedder.after_refill) embedder.after_refill();
  unlock_heap();
  zero_in_pieces(to_zero);
  scheduler_run_deferred_work();
  errno = saved_errno;
}

static NOINLINE void *allocate_with_lock(const struct object_type *type, size_t size_bytes) {
  if (!runtime_attach_thread() || size_bytes > heap_get_limit_bytes()) return nullptr;
  struct range to_zero = {};
  int saved_errno = errno;
  lock_heap();
  bool skips_check = skips_collection_check(type, size_bytes);
  if (!skips_check) collect_as_needed(size_bytes > MAX_SLOT_BYTES ? size_bytes : 0);
  uint64_t allocated_bytes = current_thread->allocators.allocated_bytes;
  void *object = take(type, size_bytes, &to_zero);
  if (skips_check) unchecked_bytes += current_thread->allocators.allocated_bytes - allocated_bytes;
  // Holes that other pools cannot use may have filled the heap before the nursery was full.
  if (!object && scheduler_try_minor()) object = take(type, size_bytes, &to_zero);
  // Finalizers may let go of more, which takes a second collection to free.
  bool finalized = false;
  for (unsigned step = 0; !object && scheduler_may_collect();) {
    scheduler_collect_full(CAUSE_OUT_OF_MEMORY, true);
    object = take(type, size_bytes, &to_zero);
    finalized = !object && !finalized && finalizers_are_due();
    if (finalized) {
      finish(to_zero, saved_errno);
      lock_heap();
    } else if (!object && !soft_references_escalate(step++)) {
      break;
    }
  }
  finish(to_zero, saved_errno);
  return object;
}

// The frames that made the last large object may hold its address still, and keep it alive.
static NOINLINE void *allocate_on_cleared_stack(const struct object_type *type, size_t size_bytes) {
  stacks_clear_stale_words();
  return allocate_with_lock(type, size_bytes);
}

static bool must_visit_slow_path(const struct allocator_set *set) {
  if (LIKELY(set->allocated_bytes < next_clock_read_bytes)) return false;
  next_clock_read_bytes = set->allocated_bytes + CLOCK_INTERVAL_BYTES;
  return maintenance_is_due();
}

// For an allocator whose cursor is empty: a freed object, the start of the next hole, or null.
ALWAYS_INLINE void *allocate_nearby(struct allocator *allocator) {
  void *object = nullptr;
  defer_stops();
  if (allocator->freed) {
    object = allocator_reuse_freed(&current_thread->allocators, allocator);
  } else if (allocator->claimed) {
    allocator_next_run(&current_thread->allocators, allocator);
    object = allocator_bump(allocator);
  }
  __asm__ volatile("" : "+r"(object));
  allow_stops();
  return object;
}

// Most objects come this way in a fragmented heap, or in a program that frees.
NOINLINE void *allocate_untyped_nearby(enum builtin_type type, size_t size_bytes,
                                       size_t cursor_offset, allocate_slowly_fn slowly) {
  if (UNLIKELY(settings.sample_allocations)) return slowly(type, size_bytes);
  void *object = allocate_nearby((void *)(tine_cursors_.cursors + cursor_offset));
  return LIKELY(object) ? object : slowly(type, size_bytes);
}

static NOINLINE void *allocate_from_own_spans(struct allocator *allocator,
                                              const struct object_type *type, size_t size_bytes) {
  struct allocator_set *set = &current_thread->allocators;
  defer_stops();
  void *object = !must_visit_slow_path(set) && allocator_advance(set, allocator)
                     ? allocator_bump(allocator)
                     : nullptr;
  __asm__ volatile("" : "+r"(object));
  allow_stops();
  if (object) return object;
  // A periodic collection must not find a finished request's pointers in the collector's frames.
  return maintenance_is_due() ? allocate_on_cleared_stack(type, size_bytes)
                              : allocate_with_lock(type, size_bytes);
}

ALWAYS_INLINE void *allocate_in_pool(const struct object_type *type, size_t size_bytes) {
  size_t index =
      size_bytes <= MAX_SLOT_BYTES ? type_get_allocator_index(type, size_bytes) : UINT32_MAX;
  struct allocator *allocator = get_own_allocator(index);
  void *object;
  if (UNLIKELY(!allocator))
    object = allocate_on_cleared_stack(type, size_bytes);
  else if (!tine_bump_(index * sizeof *allocator, allocator->slot_bytes, &object) &&
           !(object = allocate_nearby(allocator)))
    object = allocate_from_own_spans(allocator, type, size_bytes);
  return sampling_record_allocation(object);
}

static NOINLINE void record_mixed_sample(const struct object_type *type) {
  HOLD_HEAP_LOCK;
  mixed_spans_record_sample((struct object_type *)type);
}

static NOINLINE void *allocate_in_host(const struct object_type *type,
                                       const struct object_type *host, size_t size_bytes) {
  static THREAD_LOCAL unsigned allocation_count;
  void *object = allocate_in_pool(host, size_bytes);
  if (UNLIKELY(!object)) return nullptr;
  mixed_spans_set_type((uintptr_t)object, type);
  if (UNLIKELY(++allocation_count == MIXED_SAMPLE_INTERVAL)) {
    allocation_count = 0;
    record_mixed_sample(type);
  }
  return object;
}

void *allocate(const struct object_type *type, size_t size_bytes) {
  const struct object_type *host = LOAD_ACQUIRE(type->host);
  return UNLIKELY(host && size_bytes <= MAX_SLOT_BYTES) ? allocate_in_host(type, host, size_bytes)
                                                        : allocate_in_pool(type, size_bytes);
}

void allocate_record_failure(size_t size_bytes) {
  dump_on_out_of_memory(size_bytes);
  if (heap_has_started() && settings.max_heap_bytes)
    report_error("out of memory: no room for %zu bytes under a max-heap of %" PRIu64, size_bytes,
                 settings.max_heap_bytes);
  else if (heap_has_started())
    report_error("out of memory: the system has no room for %zu bytes", size_bytes);
  errno = ENOMEM;
}

void *allocate_failed(size_t size_bytes) {
  allocate_record_failure(size_bytes);
  return embedder.out_of_memory ? embedder.out_of_memory(size_bytes) : nullptr;
}

// With stops deferred. Links more objects after `last`, and terminates the list.
static void extend_list(void **last, const struct object_type *type, size_t size_bytes) {
  struct allocator *allocator = size_bytes <= LIST_BYTES
                                    ? get_own_allocator(type_get_allocator_index(type, size_bytes))
                                    : nullptr;
  for (size_t taken_bytes = 0; allocator && taken_bytes < LIST_BYTES;) {
    tine_cursor *cursor = &allocator->cursor;
    if (cursor->next == cursor->limit && !allocator_advance(&current_thread->allocators, allocator))
      break;
    size_t slot_bytes = allocator->slot_bytes;
    char *next = cursor->next;
    char *end = next + min_size((size_t)(cursor->limit - next), LIST_BYTES - taken_bytes);
    for (; next < end; next += slot_bytes) last = *last = next;
    taken_bytes += (size_t)(next - cursor->next);
    cursor->next = next;
  }
  *last = nullptr;
}

static bool is_pause_imminent(void) {
  return stop_deferral.requested || (pause_is_running() && !heap_lock_depth);
}

bool allocate_list(const struct object_type *type, size_t size_bytes, void **list) {
  for (unsigned attempt = 1;; attempt++) {
    void *first = allocate(type, size_bytes);
    if (UNLIKELY(!first)) return *list = nullptr, false;
    defer_stops();
    extend_list(first, type, size_bytes);
    // The pause would free the tail of a pointer-free list, so this one is left as garbage.
    bool is_dropped = is_pause_imminent() && attempt < MAX_LIST_ATTEMPTS && !type->permanent;
    if (LIKELY(!is_dropped)) *list = first;
    allow_stops();
    if (LIKELY(!is_dropped)) return sampling_record_allocation(first), true;
    HOLD_HEAP_LOCK; // Waits for the end of the pause.
  }
}

bool allocate_extend_large(struct object object, size_t size_bytes) {
  if (!runtime_attach_thread() || size_bytes > heap_get_limit_bytes() ||
      span_is_cow_shared(object.span))
    return false;
  struct range to_zero = {};
  int saved_errno = errno;
  lock_heap();
  collect_as_needed(size_bytes - object.size_bytes);
  struct block_run run = span_extend_large(object.span, size_bytes);
  if (run.first) {
    current_thread->allocators.allocated_bytes += size_bytes - object.size_bytes;
    zero_now_or_later(span_get_type(object.span), run.dirty, &to_zero);
  }
  finish(to_zero, saved_errno);
  sampling_record_allocation((void *)object.address);
  __asm__ volatile("" : : "r"(object.address));
  return run.first;
}
