#include "collector/decommit.h"

#include "heap/span.h"
#include "mutator/heap_lock.h"
#include "platform/clock.h"
#include "platform/memory.h"

constexpr size_t SLICE_BYTES = 4 * MIB;
constexpr size_t SPANS_PER_CLOCK_READ = 32;

static struct {
  size_t cursor; // Spans from this block up are done. Zero when there is no pass.
  bool is_exhaustive;
} hole_pass;

void decommit_start_hole_pass(bool is_exhaustive) {
  hole_pass = (typeof(hole_pass)){heap.block_count, is_exhaustive};
}

void decommit_cancel_hole_pass(void) {
  hole_pass.cursor = 0;
}

bool decommit_has_hole_pass(void) {
  return hole_pass.cursor != 0;
}

static void decommit_holes(uint64_t deadline_ns) {
  for (size_t count = 1; hole_pass.cursor; count++) {
    size_t span = hole_pass.cursor = block_set_previous(BLOCKS_SPAN_START, hole_pass.cursor);
    // Dropping a shared page frees nothing.
    if (span && !span_is_cow_shared(span) &&
        (hole_pass.is_exhaustive || heap.spans[span].taken_at != heap.collection_count))
      span_decommit_free_pages(span);
    if (count % SPANS_PER_CLOCK_READ == 0 && clock_now_ns() >= deadline_ns) return;
  }
}

// Returns the bytes that it decommitted.
static size_t decommit_unlocked(size_t max_bytes) {
  struct range addresses;
  size_t idle_bytes = blocks_reserve_idle(max_bytes, &addresses);
  if (!idle_bytes) return 0;
  unlock_heap();
  bool is_decommitted = memory_decommit(addresses);
  lock_heap();
  blocks_end_reservation(is_decommitted);
  return is_decommitted ? idle_bytes : 0;
}

bool decommit_run(size_t idle_bytes, uint64_t budget_ns, struct event *event) {
  ASSERT_HEAP_LOCKED();
  *event = (struct event){.kind = EVENT_RELEASE, .start_ns = clock_now_ns()};
  size_t total_bytes = 0; // Other threads change heap.resident_bytes while the lock is released.
  uint64_t deadline_ns = clock_get_deadline_ns(event->start_ns, budget_ns);
  while (idle_bytes) {
    size_t slice_bytes = min_size(idle_bytes, SLICE_BYTES);
    size_t decommitted_bytes = decommit_unlocked(slice_bytes);
    // The highest run may be under a page long, or in locked memory. This call skips such runs.
    if (!decommitted_bytes) decommitted_bytes = blocks_decommit_idle(slice_bytes);
    total_bytes += decommitted_bytes;
    idle_bytes = decommitted_bytes ? saturating_subtract(idle_bytes, decommitted_bytes) : 0;
    if (clock_now_ns() >= deadline_ns) break;
  }
  event->before_bytes = heap.resident_bytes + total_bytes;
  if (!idle_bytes) decommit_holes(deadline_ns);
  event->duration_ns = clock_now_ns() - event->start_ns;
  event->after_bytes = heap.resident_bytes;
  return idle_bytes || hole_pass.cursor;
}
