#include "policy/policy.h"

#include "policy/generations.h"
#include "policy/pacer.h"
#include "policy/parallelism.h"
#include "policy/parameters.h"
#include "policy/tenuring.h"

struct policy policy_create(uint64_t now_ns) {
  return (struct policy){.major = {.retained_share = 1,
                                   .growth_ratio = MAX_GROWTH_RATIO,
                                   .cpu_ns_per_byte = INITIAL_CPU_NS_PER_BYTE,
                                   .end_ns = now_ns,
                                   .full_end_ns = now_ns},
                         .pause.end_ns = now_ns,
                         .parallelism = {.efficiency = MIN_HELPER_EFFICIENCY, .probe_delay = 1},
                         .cycle.cost_ratio = INITIAL_CYCLE_COST_RATIO,
                         .minor.nursery_bytes = INITIAL_NURSERY_BYTES,
                         .maintenance.periodic_backoff = 1};
}

struct policy policy_create_for_child(const struct policy *parent,
                                      const struct heap_snapshot *heap) {
  struct policy child = policy_create(heap->now_ns);
  child.major.inherited_bytes = heap->used_bytes + heap->permanent_bytes;
  child.major.after_bytes = child.pause.after_bytes = heap->used_bytes;
  child.major.external_bytes = heap->external_bytes;
  child.major.cpu_ns_per_byte = child.major.full_cpu_ns_per_byte = parent->major.cpu_ns_per_byte;
  child.parallelism.efficiency = parent->parallelism.efficiency;
  child.minor.nursery_bytes = CACHED_NURSERY_BYTES;
  child.maintenance.periodic_after_bytes = heap->span_bytes;
  child.maintenance.allocated_bytes = parent->maintenance.allocated_bytes;
  policy_reset_demand(&child, heap);
  return child;
}

static bool includes_inherited(const struct policy *policy, const struct heap_snapshot *heap) {
  if (!heap->is_forked_worker || !heap->options->generational) return true;
  double cost_ns = policy->major.full_cpu_ns_per_byte * (double)policy->major.inherited_bytes;
  uint64_t interval_ns = max_size(MIN_INHERITED_INTERVAL_NS, (uint64_t)(cost_ns / INHERITED_SHARE));
  return saturating_subtract(heap->now_ns, policy->major.full_end_ns) > interval_ns ||
         policy->major.live_bytes > 2 * policy->major.inherited_bytes;
}

// Whatever was allocated since the last pause may be alive.
static struct collection_plan plan_major_pause(const struct policy *policy,
                                               const struct heap_snapshot *heap,
                                               enum plan_reason reason, bool is_full) {
  size_t new_bytes = saturating_subtract(heap->used_bytes, policy->pause.after_bytes);
  double extra_bytes =
      (is_full ? (double)policy->major.inherited_bytes : 0) + (double)new_bytes / 4;
  double work_ns = heap_size_predict_cpu_ns(policy) + policy->major.cpu_ns_per_byte * extra_bytes;
  return (struct collection_plan){.kind = PLAN_MAJOR,
                                  .reason = reason,
                                  .includes_inherited = is_full,
                                  .worker_count =
                                      parallelism_choose_worker_count(policy, heap, work_ns, true)};
}

struct collection_plan policy_plan_major(const struct policy *policy,
                                         const struct heap_snapshot *heap,
                                         enum plan_reason reason) {
  struct collection_plan plan =
      plan_major_pause(policy, heap, reason, includes_inherited(policy, heap));
  if (policy_get_mode(policy, heap) == POLICY_CONCURRENT) plan.kind = PLAN_START_CONCURRENT;
  return plan;
}

// Concurrent marking ends only in a pause that leaves no young object.
static struct collection_plan plan_minor(const struct policy *policy,
                                         const struct heap_snapshot *heap,
                                         const struct heap_budget *budget,
                                         enum plan_reason reason) {
  bool is_marking = heap->phase == CYCLE_MARKING;
  struct collection_plan plan = {
      .kind = PLAN_MINOR,
      .reason = reason,
      .tenuring_threshold = is_marking ? 1 : policy_get_tenuring_threshold(policy, heap->options),
      .mark_budget_ns = is_marking ? pacer_get_pause_budget_ns(policy, heap, budget) : 0};
  if (reason == REASON_NURSERY_FULL && tenuring_skips_trace(policy, heap->options)) {
    plan.reason = REASON_NURSERY_SURVIVES;
    plan.tenuring_threshold = TENURE_UNTRACED;
  }
  if (reason != REASON_NONE && policy_get_mode(policy, heap) == POLICY_CONCURRENT)
    plan.max_rescan_bytes = tenuring_get_max_rescan_bytes(heap->options);
  if (plan.mark_budget_ns == UINT64_MAX)
    plan.reason = pacer_has_failed(budget) ? REASON_CONCURRENT_FAILURE : REASON_MINORS_UNPROFITABLE;
  double work_ns =
      plan.tenuring_threshold == TENURE_UNTRACED ? 0 : (double)policy->minor.mark_cpu_ns;
  plan.worker_count = parallelism_choose_worker_count(
      policy, heap, work_ns + (double)min_size(plan.mark_budget_ns, SECOND_NS), false);
  return plan;
}

struct collection_plan policy_plan_requested(const struct policy *policy,
                                             const struct heap_snapshot *heap,
                                             enum plan_kind kind) {
  if (kind == PLAN_MAJOR) return plan_major_pause(policy, heap, REASON_NONE, true);
  struct heap_budget budget = heap_size_get_budget(policy, heap);
  if (kind == PLAN_MINOR) return plan_minor(policy, heap, &budget, REASON_NONE);
  if (heap->needs_pause) return plan_minor(policy, heap, &budget, REASON_REMARK);
  return (struct collection_plan){
      .kind = PLAN_SLICE,
      .mark_budget_ns = (uint64_t)((double)heap->options->pause_goal_ns * MINOR_GOAL_SHARE)};
}

// A large request alone does not call for a collection, unless there has been time to make garbage.
static bool exceeds_trigger(size_t occupied_bytes, size_t request_bytes, size_t start_bytes,
                            size_t trigger_bytes) {
  return occupied_bytes + request_bytes >= trigger_bytes &&
         occupied_bytes >= start_bytes + saturating_subtract(trigger_bytes, start_bytes) / 4;
}

static bool is_trigger_reached(const struct policy *policy, const struct heap_snapshot *heap,
                               const struct heap_budget *budget, enum policy_mode mode,
                               size_t nursery_bytes, size_t request_bytes) {
  size_t step_bytes = heap_size_get_room_bytes(budget), occupied_bytes = budget->occupied_bytes;
  bool skips_trace = tenuring_skips_trace(policy, heap->options);
  if (skips_trace && heap->phase == CYCLE_IDLE && generations_may_miss_pause_goal(heap->options))
    nursery_bytes = tenuring_get_untraced_nursery_bytes(policy, heap->options, nursery_bytes);
  if (heap->phase != CYCLE_IDLE) { // A cycle may pass the target, but not the limit.
    size_t available_bytes = saturating_subtract(budget->limit_bytes, budget->after_pause_bytes);
    step_bytes = max_size(step_bytes, min_size(budget->headroom_bytes / 8,
                                               max_size(available_bytes, LIMIT_HEADROOM_BYTES)));
  }
  if (mode != POLICY_MAJOR_ONLY) step_bytes = min_size(step_bytes, nursery_bytes);
  if (heap->options->young_bytes)
    step_bytes = heap->options->young_bytes;
  else if (mode == POLICY_CONCURRENT && !skips_trace)
    occupied_bytes += heap->dirty_old_bytes / 2; // Rescanning them lengthens the next pause.
  return exceeds_trigger(occupied_bytes, request_bytes, budget->after_pause_bytes,
                         budget->after_pause_bytes + max_size(step_bytes, 32 * KIB));
}

static struct collection_plan plan_cycle_step(const struct policy *policy,
                                              const struct heap_snapshot *heap,
                                              const struct heap_budget *budget) {
  if (heap->needs_pause && pacer_allows_pause(policy, heap))
    return plan_minor(policy, heap, budget, REASON_REMARK);
  uint64_t budget_ns = pacer_get_slice_budget_ns(policy, heap, budget);
  return (struct collection_plan){.kind = budget_ns ? PLAN_SLICE : PLAN_NONE,
                                  .mark_budget_ns = budget_ns};
}

static enum plan_reason explain_major(const struct policy *policy, const struct heap_snapshot *heap,
                                      const struct heap_budget *budget, enum policy_mode mode) {
  if (policy->major.after_bytes + budget->headroom_bytes >=
      heap_size_get_max_target_bytes(policy, heap))
    return REASON_MEMORY_LIMIT;
  bool is_probing_later = mode == POLICY_MAJOR_ONLY && policy->minor.probe_delay_ns > 0;
  return is_probing_later ? REASON_MINORS_UNPROFITABLE : REASON_TARGET_REACHED;
}

struct collection_plan policy_plan_collection(const struct policy *policy,
                                              const struct heap_snapshot *heap,
                                              size_t request_bytes) {
  struct heap_budget budget = heap_size_get_budget(policy, heap);
  enum policy_mode mode = policy_get_mode(policy, heap);
  size_t nursery_bytes = generations_get_nursery_bytes(policy, heap, &budget);
  bool is_in_cycle = heap->phase != CYCLE_IDLE;
  bool is_large = request_bytes > budget.headroom_bytes / 4;
  if (is_trigger_reached(policy, heap, &budget, mode, nursery_bytes, request_bytes)) {
    bool has_room =
        heap_size_get_room_bytes(&budget) > min_size(nursery_bytes / 2, budget.headroom_bytes / 4);
    if (is_in_cycle || (mode != POLICY_MAJOR_ONLY && has_room))
      return plan_minor(policy, heap, &budget, REASON_NURSERY_FULL);
    if (!is_large)
      return policy_plan_major(policy, heap, explain_major(policy, heap, &budget, mode));
    return plan_major_pause(policy, heap, REASON_LARGE_OBJECT, includes_inherited(policy, heap));
  }
  // A minor collection has made too little room for a large object.
  if (is_large && exceeds_trigger(budget.occupied_bytes, request_bytes, budget.after_major_bytes,
                                  budget.target_bytes + (is_in_cycle ? budget.headroom_bytes : 0)))
    return plan_major_pause(policy, heap, REASON_LARGE_OBJECT, includes_inherited(policy, heap));
  if (is_in_cycle) return plan_cycle_step(policy, heap, &budget);
  if (mode == POLICY_CONCURRENT && policy->major.promoted_bytes &&
      pacer_is_cycle_due(policy, &budget, nursery_bytes))
    return policy_plan_major(policy, heap, REASON_PACER);
  return (struct collection_plan){.kind = PLAN_NONE};
}

bool policy_expects_minor_to_help(const struct policy *policy, const struct heap_snapshot *heap) {
  return policy_get_mode(policy, heap) != POLICY_MAJOR_ONLY &&
         heap->used_bytes >
             policy->pause.after_bytes + heap_size_get_budget(policy, heap).headroom_bytes / 8;
}

size_t policy_get_target_bytes(const struct policy *policy, const struct heap_snapshot *heap) {
  return policy->major.after_bytes + heap_size_get_budget(policy, heap).headroom_bytes;
}

static void record_pause(struct policy *policy, const struct heap_snapshot *heap,
                         const struct collection_result *result, size_t allocated_bytes) {
  typeof(policy->rate) *rate = &policy->rate;
  rate->allocated_bytes = rate->allocated_bytes * RATE_DECAY + (double)allocated_bytes;
  rate->promoted_bytes = rate->promoted_bytes * RATE_DECAY + (double)result->promoted_bytes;
  rate->mutator_cpu_ns = rate->mutator_cpu_ns * RATE_DECAY + (double)result->mutator_cpu_ns;
  rate->pause_ns = rate->pause_ns * RATE_DECAY + (double)result->duration_ns;
  rate->elapsed_ns = rate->elapsed_ns * RATE_DECAY +
                     (double)saturating_subtract(heap->now_ns, policy->pause.end_ns);
  policy->pause = (typeof(policy->pause)){
      .after_bytes = heap->used_bytes, .end_ns = heap->now_ns, .duration_ns = result->duration_ns};
  policy->major.external_bytes = min_size(policy->major.external_bytes, heap->external_floor_bytes);
}

void policy_record_collection(struct policy *policy, const struct heap_snapshot *heap,
                              const struct collection_result *result) {
  // Explicit frees can leave less than the last pause did.
  size_t allocated_bytes = saturating_subtract(result->before_bytes, policy->pause.after_bytes);
  policy->cycle.slice_end_bytes = heap->used_bytes + heap->external_bytes;
  if (result->kind == PLAN_SLICE) {
    policy->cycle.slice_end_ns = heap->now_ns;
    return;
  }
  struct collection_result converted;
  if (result->kind != PLAN_START_CONCURRENT) {
    converted = parallelism_record_pause(policy, result);
    result = &converted;
    record_pause(policy, heap, result, allocated_bytes);
  }
  if (result->kind != PLAN_MINOR) {
    double predicted_traced_bytes = heap_size_predict_traced_bytes(policy);
    double expected_ns =
        heap_size_predict_ns_per_promoted_byte(policy, heap) * (double)policy->major.promoted_bytes;
    heap_size_record_major(policy, heap, result);
    generations_record_major(policy, heap, result, expected_ns);
    policy->cycle.promoted_bytes = 0;
    if (result->kind == PLAN_START_CONCURRENT)
      pacer_record_cycle(policy, result, predicted_traced_bytes);
    return;
  }
  policy->major.promoted_bytes += result->promoted_bytes;
  if (heap->phase != CYCLE_IDLE) policy->cycle.promoted_bytes += result->promoted_bytes;
  policy->cycle.failed_remark_count += result->has_failed_remark;
  tenuring_record_minor(policy, heap, result, allocated_bytes);
  generations_record_minor(policy, heap, result, allocated_bytes);
}

void policy_record_cycle_start(struct policy *policy, const struct heap_snapshot *heap) {
  policy->cycle =
      (typeof(policy->cycle)){.cost_ratio = policy->cycle.cost_ratio,
                              .start_bytes = policy->pause.after_bytes + heap->external_floor_bytes,
                              .start_external_bytes = heap->external_floor_bytes,
                              .slice_end_ns = heap->now_ns,
                              .slice_end_bytes = heap->used_bytes + heap->external_bytes};
}

void policy_record_adjustment(struct policy *policy, size_t before_bytes, size_t after_bytes) {
  size_t *levels[] = {&policy->major.after_bytes, &policy->pause.after_bytes,
                      &policy->cycle.start_bytes};
  for (size_t i = 0; i < sizeof levels / sizeof *levels; i++)
    *levels[i] = saturating_subtract(*levels[i] + after_bytes, before_bytes);
}

void policy_record_disclaimed(struct policy *policy, size_t freed_bytes) {
  policy->major.live_bytes = saturating_subtract(policy->major.live_bytes, freed_bytes);
  policy->major.traced_bytes = saturating_subtract(policy->major.traced_bytes, freed_bytes);
}
