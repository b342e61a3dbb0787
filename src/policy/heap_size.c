#include "policy/heap_size.h"

#include "policy/parallelism.h"
#include "policy/parameters.h"

// Promoted objects are taken to be like those that the last major collection found, and to add to
// the live data as the previous ones did.
double heap_size_predict_traced_bytes(const struct policy *policy) {
  const typeof(policy->major) *major = &policy->major;
  double share = major->live_bytes ? (double)major->traced_bytes / (double)major->live_bytes : 1;
  return (double)FIXED_MAJOR_COST_BYTES +
         share * ((double)saturating_subtract(major->live_bytes, major->floating_bytes) +
                  major->retained_share * (double)major->promoted_bytes);
}

double heap_size_predict_cpu_ns(const struct policy *policy) {
  return policy->major.cpu_ns_per_byte * heap_size_predict_traced_bytes(policy);
}

double heap_size_predict_pause_ns(const struct policy *policy, const struct heap_snapshot *heap) {
  unsigned worker_count = policy->parallelism.starved_count ? 1 : heap->max_worker_count;
  return heap_size_predict_cpu_ns(policy) / parallelism_predict_speedup(policy, worker_count);
}

bool heap_size_is_steady(const struct policy *policy) {
  return policy->major.growth_ratio <= STEADY_GROWTH;
}

static size_t get_base_headroom_bytes(const struct policy *policy,
                                      const struct heap_snapshot *heap) {
  size_t live_bytes = policy->major.live_bytes + policy->major.inherited_bytes;
  size_t base_bytes = heap->has_disclaim_callbacks
                          ? DISCLAIM_HEADROOM_BYTES
                          : min_size(MIN_BASE_HEADROOM_BYTES * heap->mutator_count +
                                         2 * live_bytes + heap->root_bytes / 2,
                                     MAX_BASE_HEADROOM_BYTES);
  if (heap->is_forked_worker)
    base_bytes += policy->minor.rescanned_bytes / WORKER_RESCAN_RATIO +
                  heap->polled_bytes / WORKER_POLL_RATIO;
  return base_bytes + heap->pool_count * POOL_HEADROOM_BYTES + heap->options->young_bytes;
}

static size_t balance_headroom_bytes(const struct policy *policy, const struct heap_snapshot *heap,
                                     double weight_bytes, size_t base_bytes) {
  // The heap shares its bound with external memory, whose peak is unknown since it is freed late.
  if (heap->external_bytes) return (size_t)(weight_bytes * GROWING_HEADROOM_RATIO);
  const typeof(policy->major) *major = &policy->major;
  double bytes_per_ns = (policy->rate.allocated_bytes + 1) / (policy->rate.mutator_cpu_ns + 1);
  double balanced_bytes =
      __builtin_sqrt(heap_size_predict_cpu_ns(policy) * bytes_per_ns * MEMORY_PRICE_BYTES);
  size_t max_bytes =
      clamp_size(saturating_subtract(major->peak_bytes, major->after_bytes + base_bytes),
                 (size_t)(weight_bytes * (heap_size_is_steady(policy) ? STEADY_HEADROOM_RATIO
                                                                      : GROWING_HEADROOM_RATIO)),
                 (size_t)(weight_bytes * REUSED_HEADROOM_RATIO));
  return clamp_size((size_t)balanced_bytes, (size_t)(weight_bytes * MIN_HEADROOM_RATIO), max_bytes);
}

static size_t get_headroom_bytes(const struct policy *policy, const struct heap_snapshot *heap,
                                 size_t external_bytes) {
  const typeof(policy->major) *major = &policy->major;
  size_t untraced_bytes = checked_subtract(major->live_bytes, major->traced_bytes) + external_bytes;
  size_t weight_bytes = saturating_subtract(major->traced_bytes + heap->root_bytes / ROOT_DISCOUNT +
                                                untraced_bytes / UNTRACED_DISCOUNT,
                                            major->floating_bytes);
  size_t base_bytes = get_base_headroom_bytes(policy, heap);
  size_t headroom_bytes =
      base_bytes + (heap->options->growth_percent
                        ? weight_bytes / 100 * (heap->options->growth_percent - 100)
                        : balance_headroom_bytes(policy, heap, (double)weight_bytes, base_bytes));
  // Floating garbage already occupies part of it, and holes that stay unused part of the base.
  size_t hole_bytes =
      saturating_subtract(major->unfilled_bytes, major->live_bytes / USUAL_HOLE_DIVISOR);
  size_t occupied_bytes = major->floating_bytes + min_size(hole_bytes, base_bytes);
  return max_size(saturating_subtract(headroom_bytes, occupied_bytes), headroom_bytes / 2);
}

// The heap size at which it has taken `share` of the memory that live data leaves in the cgroup.
static size_t get_cgroup_bound_bytes(const struct policy *policy, const struct heap_snapshot *heap,
                                     double share) {
  size_t live_bytes = saturating_subtract(policy->major.after_bytes, policy->major.floating_bytes);
  size_t spare_bytes = saturating_subtract(heap->cgroup_bytes, live_bytes);
  return min_size(heap->limit_bytes, live_bytes + (size_t)((double)spare_bytes * share));
}

size_t heap_size_get_max_target_bytes(const struct policy *policy,
                                      const struct heap_snapshot *heap) {
  return get_cgroup_bound_bytes(policy, heap, CGROUP_TARGET_SHARE);
}

// Finalizers free external memory after the pause, so the lowest level since then is what lives.
struct heap_budget heap_size_get_budget(const struct policy *policy,
                                        const struct heap_snapshot *heap) {
  size_t external_bytes = min_size(policy->major.external_bytes, heap->external_floor_bytes);
  size_t after_bytes = policy->major.after_bytes;
  size_t target_bytes = after_bytes + get_headroom_bytes(policy, heap, external_bytes);
  // Programs ask libgc for far more than they use, so a hint counts as far as live data grows.
  double hint_share = policy->major.count ? policy->major.retained_share : MIN_RETAINED_SHARE;
  size_t requested_bytes = max_size(heap->options->initial_heap_bytes,
                                    (size_t)((double)heap->hinted_bytes * hint_share));
  size_t least_bytes = after_bytes + max_size(LIMIT_HEADROOM_BYTES, policy->major.live_bytes / 64);
  target_bytes = clamp_size(max_size(target_bytes, requested_bytes), least_bytes,
                            heap_size_get_max_target_bytes(policy, heap));
  size_t limit_bytes = get_cgroup_bound_bytes(policy, heap, CGROUP_LIMIT_SHARE);
  return (struct heap_budget){.occupied_bytes = heap->used_bytes + heap->external_bytes,
                              .after_pause_bytes =
                                  policy->pause.after_bytes + heap->external_floor_bytes,
                              .after_major_bytes = after_bytes + external_bytes,
                              .target_bytes = target_bytes + external_bytes,
                              .headroom_bytes = target_bytes - after_bytes,
                              .limit_bytes = limit_bytes + heap->external_bytes};
}

double heap_size_predict_ns_per_promoted_byte(const struct policy *policy,
                                              const struct heap_snapshot *heap) {
  return heap_size_predict_cpu_ns(policy) /
         (double)(heap_size_get_budget(policy, heap).headroom_bytes + policy->major.floating_bytes);
}

// A cycle does not test what is promoted while it runs. That is taken to die as the rest did.
static size_t estimate_floating_bytes(const struct policy *policy,
                                      const struct collection_result *result) {
  size_t untested_bytes = policy->cycle.promoted_bytes;
  size_t tested_bytes = checked_subtract(policy->major.promoted_bytes, untested_bytes);
  size_t before_bytes =
      policy->major.live_bytes + policy->major.inherited_bytes + policy->major.promoted_bytes;
  size_t freed_bytes =
      saturating_subtract(before_bytes, result->live_bytes + result->inherited_bytes);
  if (freed_bytes >= tested_bytes) return untested_bytes;
  return (size_t)((double)untested_bytes * (double)freed_bytes / (double)tested_bytes);
}

void heap_size_record_major(struct policy *policy, const struct heap_snapshot *heap,
                            const struct collection_result *result) {
  bool is_concurrent = result->kind == PLAN_START_CONCURRENT;
  size_t traced_bytes = parallelism_get_work_bytes(result);
  // A cycle also rescans dirty cards, which a collection in one pause would not.
  size_t rescanned_bytes = is_concurrent ? result->rescanned_bytes : 0;
  size_t floating_bytes = is_concurrent ? estimate_floating_bytes(policy, result) : 0;
  double previous_live_bytes =
      (double)saturating_subtract(policy->major.live_bytes, policy->major.floating_bytes);
  double live_bytes = (double)saturating_subtract(result->live_bytes, floating_bytes);
  size_t added_bytes = is_concurrent
                           ? policy->major.promoted_bytes
                           : saturating_subtract(result->before_bytes, policy->major.after_bytes);
  policy->major = (typeof(policy->major)){
      .growth_ratio = clamp_ratio(live_bytes / (previous_live_bytes + 1), 1, MAX_GROWTH_RATIO),
      .retained_share =
          clamp_ratio((live_bytes - previous_live_bytes + 1) / ((double)added_bytes + 1),
                      MIN_RETAINED_SHARE, 1),
      .peak_bytes =
          (size_t)((double)max_size(policy->major.peak_bytes, result->before_bytes) * PEAK_DECAY),
      .live_bytes = result->live_bytes,
      .traced_bytes = result->traced_bytes,
      .inherited_bytes = result->inherited_bytes,
      .floating_bytes = floating_bytes,
      .unfilled_bytes = result->unfilled_bytes,
      .after_bytes = policy->pause.after_bytes,
      .external_bytes = is_concurrent
                            ? min_size(heap->external_bytes, policy->cycle.start_external_bytes)
                            : heap->external_bytes,
      .cpu_ns_per_byte = (double)result->cpu_ns / (double)(traced_bytes + rescanned_bytes),
      .full_cpu_ns_per_byte = policy->major.full_cpu_ns_per_byte,
      .count = policy->major.count + 1,
      .end_ns = heap->now_ns,
      .full_end_ns = result->includes_inherited ? heap->now_ns : policy->major.full_end_ns};
  if (result->includes_inherited)
    policy->major.full_cpu_ns_per_byte = policy->major.cpu_ns_per_byte;
}

// Half of the cgroup's room, since the rest of the group may grow too and huge pages fill early.
size_t policy_plan_limit(size_t max_heap_bytes, size_t resident_bytes, size_t room_bytes) {
  size_t limit_bytes = max_heap_bytes - max_heap_bytes / 16;
  if (room_bytes == SIZE_MAX) return limit_bytes;
  return min_size(limit_bytes,
                  saturating_subtract(resident_bytes + room_bytes / 2, HEAP_SLACK_BYTES / 2));
}

// Memory is short when live data fills two thirds of the limit. The aim is then a half.
double policy_plan_soft_references(const struct policy *policy, size_t limit_bytes,
                                   size_t machine_bytes) {
  double limit =
      limit_bytes == SIZE_MAX ? (double)machine_bytes * SOFT_MACHINE_SHARE : (double)limit_bytes;
  double live_bytes = (double)(policy->major.live_bytes + policy->major.inherited_bytes);
  return live_bytes > limit * 2 / 3 ? 1 - limit / 2 / live_bytes : 0;
}
