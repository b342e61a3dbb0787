// Collecting a heap that has gone quiet, and deciding how much memory goes back to the kernel.
//
// The heap keeps what it has needed in the last two windows, and room for as much as the program
// allocated in them. So a steady load returns nothing, and a spike all that it took.
#include "policy/heap_size.h"
#include "policy/parameters.h"

void policy_reset_demand(struct policy *policy, const struct heap_snapshot *heap) {
  policy->maintenance.current = policy->maintenance.previous =
      (struct demand_window){heap->now_ns, policy->maintenance.allocated_bytes, heap->span_bytes};
}

static void advance_window(struct policy *policy, const struct heap_snapshot *heap) {
  typeof(policy->maintenance) *state = &policy->maintenance;
  struct demand_window ended = state->current;
  uint64_t age_ns = saturating_subtract(heap->now_ns, ended.start_ns);
  if (age_ns < DEMAND_WINDOW_NS) return;
  policy_reset_demand(policy, heap);
  if (age_ns < 2 * DEMAND_WINDOW_NS) state->previous = ended;
}

static void update_periodic_backoff(struct policy *policy, const struct heap_snapshot *heap) {
  typeof(policy->maintenance) *state = &policy->maintenance;
  size_t footprint_bytes = heap->span_bytes + heap->external_bytes;
  if (footprint_bytes > state->periodic_after_bytes / 2 * 3 + HEAP_SLACK_BYTES)
    state->periodic_backoff = 1;
  if (!state->awaits_periodic_result || heap->phase != CYCLE_IDLE) return;
  state->awaits_periodic_result = false;
  state->periodic_after_bytes = footprint_bytes;
  size_t freed_bytes =
      saturating_subtract(state->periodic_before_bytes, heap->used_bytes + heap->permanent_bytes);
  bool is_profitable =
      freed_bytes > max_size(state->periodic_before_bytes * 2 / 3, 2 * HEAP_SLACK_BYTES);
  state->periodic_backoff =
      is_profitable ? 1 : (unsigned)min_size(4 * state->periodic_backoff, MAX_PERIODIC_BACKOFF);
  if (is_profitable) policy_reset_demand(policy, heap);
}

void policy_record_tick(struct policy *policy, const struct heap_snapshot *heap,
                        uint64_t allocated_bytes, size_t peak_span_bytes) {
  typeof(policy->maintenance) *state = &policy->maintenance;
  state->allocated_bytes = allocated_bytes;
  state->current.peak_span_bytes = max_size(state->current.peak_span_bytes, peak_span_bytes);
  advance_window(policy, heap);
  update_periodic_backoff(policy, heap);
}

// Garbage that no allocation drives out would otherwise stay for ever.
bool policy_is_quiet(const struct policy *policy, const struct heap_snapshot *heap) {
  uint64_t quiet_ns =
      max_size(MIN_QUIET_NS, (uint64_t)heap_size_predict_cpu_ns(policy) * PERIODIC_DIVISOR);
  return heap->phase == CYCLE_IDLE && saturating_subtract(heap->now_ns, policy->major.end_ns) >=
                                          quiet_ns * policy->maintenance.periodic_backoff;
}

static size_t get_hole_bytes(const struct heap_snapshot *heap) {
  return saturating_subtract(checked_subtract(heap->resident_bytes, heap->idle_bytes),
                             heap->used_bytes + heap->permanent_bytes);
}

bool policy_is_decommit_behind(const struct policy *policy, const struct heap_snapshot *heap) {
  return get_hole_bytes(heap) + heap->used_bytes >
         policy_get_target_bytes(policy, heap) / 4 * 5 + HEAP_SLACK_BYTES;
}

// A slice keeps to the pause goal unless the program has been away for long.
static uint64_t get_budget_ns(const struct policy *policy, const struct heap_snapshot *heap) {
  uint64_t elapsed_ns = saturating_subtract(heap->now_ns, policy->maintenance.last_ns);
  uint64_t budget_ns =
      min_size(elapsed_ns / MAINTENANCE_DIVISOR,
               elapsed_ns > 2 * TICK_NS
                   ? MAX_MAINTENANCE_SLICE_NS
                   : (uint64_t)((double)heap->options->pause_goal_ns * 2 * SLICE_GOAL_SHARE));
  return policy_is_decommit_behind(policy, heap) ? min_size(4 * budget_ns, MAX_MAINTENANCE_SLICE_NS)
                                                 : budget_ns;
}

struct maintenance_plan policy_plan_maintenance(const struct policy *policy,
                                                const struct heap_snapshot *heap, bool is_idle,
                                                bool is_fragmented) {
  const typeof(policy->maintenance) *state = &policy->maintenance;
  size_t peak_bytes = max_size(state->current.peak_span_bytes, state->previous.peak_span_bytes);
  size_t reserve_bytes = min_size(
      saturating_subtract(state->allocated_bytes, state->previous.allocated_at_start_bytes),
      saturating_subtract(policy_get_target_bytes(policy, heap), heap->used_bytes));
  size_t surplus_bytes = saturating_subtract(
      heap->idle_bytes, max_size(saturating_subtract(peak_bytes, heap->span_bytes), reserve_bytes));
  bool is_large = heap->span_bytes + heap->external_bytes >=
                  max_size(MIN_PERIODIC_BYTES, heap->options->initial_heap_bytes);
  return (struct maintenance_plan){
      .starts_periodic_collection = (is_large || is_fragmented) && policy_is_quiet(policy, heap),
      .is_allocation_slow = saturating_subtract(heap->now_ns, state->last_ns) > 2 * BUSY_TICK_NS,
      .decommit_bytes =
          surplus_bytes >= max_size(MIN_DECOMMIT_BYTES, heap->span_bytes / 16) ? surplus_bytes : 0,
      // Holes are worth returning once there are far more of them than the program will fill.
      .decommits_holes =
          heap->phase == CYCLE_IDLE && state->holes_major_count != policy->major.count &&
          get_hole_bytes(heap) > 2 * reserve_bytes + MIB && peak_bytes <= 2 * heap->span_bytes,
      .budget_ns = is_idle ? UINT64_MAX : get_budget_ns(policy, heap)};
}

void policy_record_maintenance(struct policy *policy, const struct heap_snapshot *heap,
                               const struct maintenance_plan *plan) {
  typeof(policy->maintenance) *state = &policy->maintenance;
  if (plan->starts_periodic_collection) {
    state->awaits_periodic_result = true;
    state->periodic_before_bytes = heap->resident_bytes;
    return;
  }
  state->last_ns = heap->now_ns;
  if (plan->decommits_holes) state->holes_major_count = policy->major.count;
}

uint64_t policy_get_tick_interval_ns(bool has_unfinished_work) {
  return has_unfinished_work ? BUSY_TICK_NS : TICK_NS;
}

size_t policy_plan_requested_decommit(const struct policy *policy,
                                      const struct heap_snapshot *heap) {
  size_t surplus_bytes =
      saturating_subtract(heap->idle_bytes, heap_size_get_budget(policy, heap).headroom_bytes);
  return surplus_bytes >= max_size(LARGE_SURPLUS_BYTES, heap->span_bytes) ? surplus_bytes : 0;
}
