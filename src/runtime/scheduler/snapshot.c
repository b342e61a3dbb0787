#include "runtime/scheduler/snapshot.h"

#include "collector/concurrent.h"
#include "heap/copied_pages.h"
#include "heap/dirty_pages.h"
#include "platform/clock.h"
#include "platform/limits.h"
#include "platform/sandbox.h"
#include "support/settings.h"
#include "trace/roots.h"
#include "trace/worker_pool.h"
#include "weak/disclaim.h"
#include "weak/finalizers.h"
#include "weak/weak_links.h"

constexpr size_t WEAK_ENTRY_BYTES = 64; // What a finalizer or a weak link costs outside the heap.
constexpr size_t SMALL_HEAP_BYTES =
    4 * MIB; // Below this, the cgroup's files are not worth reading.
constexpr uint64_t LIMITED_REFRESH_NS = 50 * MILLISECOND_NS;
constexpr uint64_t UNLIMITED_REFRESH_NS = 5 * SECOND_NS;

struct policy policy;

static struct {
  size_t external_bytes, external_floor_bytes, hinted_bytes;
  size_t unbarriered_bytes;
  unsigned mutator_count, max_worker_count;
  size_t cgroup_room_bytes, resident_at_refresh_bytes;
  uint64_t next_cgroup_read_ns;
} inputs = {.mutator_count = 1, .max_worker_count = 1, .cgroup_room_bytes = SIZE_MAX};

// No collection can free permanent objects, so they do not bring one nearer.
size_t snapshot_get_used_bytes(void) {
  size_t weak_entry_count = finalizers_count_registered() +
                            weak_links_count(LINK_BEFORE_FINALIZERS) +
                            weak_links_count(LINK_AFTER_FINALIZERS);
  return checked_subtract(heap.used_bytes, heap.permanent_bytes) +
         weak_entry_count * WEAK_ENTRY_BYTES;
}

static size_t get_cgroup_bytes(void) {
  return inputs.cgroup_room_bytes == SIZE_MAX
             ? SIZE_MAX
             : inputs.cgroup_room_bytes + inputs.resident_at_refresh_bytes;
}

struct heap_snapshot snapshot_take(void) {
  ASSERT_HEAP_LOCKED();
  size_t used_bytes = snapshot_get_used_bytes();
  // Free slots occupy the cgroup's memory too, and the program may not need their sizes again.
  size_t hole_bytes = heap.span_bytes - heap.used_bytes;
  size_t limit_bytes = policy_plan_limit(
      heap_get_limit_bytes(), saturating_subtract(inputs.resident_at_refresh_bytes, hole_bytes),
      inputs.cgroup_room_bytes);
  bool is_protected = dirty_pages_can_track() && !dirty_pages_is_suspended();
  size_t polled_bytes = is_protected ? 0 : copied_pages_get_shared_bytes();
  enum concurrent_phase phase = concurrent_get_phase();
  return (struct heap_snapshot){
      .options = &settings,
      .now_ns =
          phase == CYCLE_IDLE && !pause_is_running() ? clock_read_coarse_ns() : clock_now_ns(),
      .used_bytes = used_bytes,
      .external_bytes = inputs.external_bytes,
      .external_floor_bytes = inputs.external_floor_bytes,
      .limit_bytes = saturating_subtract(limit_bytes + used_bytes, heap.used_bytes),
      .cgroup_bytes = get_cgroup_bytes(),
      .hinted_bytes = inputs.hinted_bytes,
      .root_bytes = roots_get_scanned_bytes(),
      .always_dirty_bytes =
          is_protected ? heap.untrackable_bytes
                       : max_size(heap.untrackable_bytes,
                                  saturating_subtract(inputs.unbarriered_bytes, polled_bytes)),
      .polled_bytes = polled_bytes,
      .callback_bytes = heap.untrackable_bytes,
      .dirty_old_bytes = heap.dirty_old_bytes,
      .span_bytes = heap.span_bytes,
      .idle_bytes = heap.idle_bytes,
      .resident_bytes = heap.resident_bytes,
      .permanent_bytes = heap.permanent_bytes,
      .has_barrier_types = types.any_has_barrier,
      .has_disclaim_callbacks = disclaim_is_enabled(),
      .is_cooperative = embedder.is_cooperative,
      .is_forked_worker = heap.inherited_below_epoch != 0,
      .pool_count = types.used_pool_count,
      .mutator_count = inputs.mutator_count,
      .max_worker_count = inputs.max_worker_count,
      .phase = phase,
      .is_marking_in_background = concurrent_is_marking_in_background(),
      .needs_pause = concurrent_needs_pause(),
      .cycle_cpu_ns = concurrent_get_cycle_cpu_ns()};
}

// Once a sandbox forbids reading the files, the last reading stands.
static void read_cgroup(void) {
  if (sandbox_get_level() == SANDBOX_TIGHTENED) return;
  inputs.cgroup_room_bytes = limits_get_memory_headroom_bytes();
  inputs.resident_at_refresh_bytes = heap.resident_bytes;
}

static bool may_become_large(void) {
  return heap.span_bytes >= SMALL_HEAP_BYTES || settings.initial_heap_bytes || inputs.hinted_bytes;
}

void snapshot_refresh(void) {
  uint64_t now_ns = clock_read_coarse_ns();
  if (settings.mode == MODE_PARALLEL) inputs.max_worker_count = worker_pool_get_limit();
  if (!may_become_large() || now_ns < inputs.next_cgroup_read_ns) return;
  read_cgroup();
  inputs.next_cgroup_read_ns =
      now_ns + (inputs.cgroup_room_bytes == SIZE_MAX ? UNLIMITED_REFRESH_NS : LIMITED_REFRESH_NS);
}

void snapshot_refresh_in_pause(void) {
  inputs.unbarriered_bytes =
      bits_count(heap.blocks[BLOCKS_UNBARRIERED], 0, heap.block_count) * BLOCK_BYTES;
  inputs.mutator_count = 1;
  EACH_THREAD(thread)
    inputs.mutator_count +=
        thread != current_thread && !thread->blocked && thread->allocators.first_active;
  if (may_become_large())
    inputs.max_worker_count = worker_pool_may_create_threads() ? worker_pool_get_limit() : 1;
}

void snapshot_reset_external_floor(void) {
  inputs.external_floor_bytes = inputs.external_bytes;
}

// The program may report more freed than it reported gained.
void snapshot_report_external(ptrdiff_t change_bytes) {
  ASSERT_HEAP_LOCKED();
  inputs.external_bytes = change_bytes < 0
                              ? saturating_subtract(inputs.external_bytes, -(size_t)change_bytes)
                              : inputs.external_bytes + (size_t)change_bytes;
  inputs.external_floor_bytes = min_size(inputs.external_floor_bytes, inputs.external_bytes);
}

size_t snapshot_get_external_bytes(void) {
  return inputs.external_bytes;
}

void snapshot_raise_hint(size_t size_bytes) {
  STORE_RELAXED(inputs.hinted_bytes, max_size(inputs.hinted_bytes, size_bytes));
}

size_t snapshot_get_hinted_bytes(void) {
  return LOAD_RELAXED(inputs.hinted_bytes);
}

size_t snapshot_read_hard_limit_bytes(void) {
  read_cgroup();
  size_t limit_bytes = get_cgroup_bytes();
  return settings.max_heap_bytes ? min_size(limit_bytes, settings.max_heap_bytes) : limit_bytes;
}

void snapshot_after_fork(void) {
  inputs.next_cgroup_read_ns = inputs.hinted_bytes = 0;
  inputs.mutator_count = 1;
  inputs.unbarriered_bytes =
      bits_count(heap.blocks[BLOCKS_UNBARRIERED], 0, heap.block_count) * BLOCK_BYTES;
  snapshot_reset_external_floor();
}
