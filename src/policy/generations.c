#include "policy/generations.h"

#include "policy/parallelism.h"
#include "policy/parameters.h"

bool generations_may_miss_pause_goal(const struct options *options) {
  return options->pause_goal_ns >= STRICT_GOAL_NS && options->mode != MODE_CONCURRENT;
}

bool generations_has_traded_pause_goal(const struct policy *policy, const struct options *options) {
  return policy->minor.missed_pause_goal && generations_may_miss_pause_goal(options);
}

static bool can_keep_minors_short(const struct heap_snapshot *heap) {
  return heap->always_dirty_bytes <= INITIAL_NURSERY_BYTES &&
         heap->root_bytes <= MAX_SHORT_ROOT_BYTES;
}

// Whether only concurrent marking can meet the pause goal.
static bool needs_concurrency(const struct policy *policy, const struct heap_snapshot *heap) {
  double max_ns = (double)heap->options->pause_goal_ns *
                  (generations_may_miss_pause_goal(heap->options) ? MAX_GOAL_OVERRUN : 1);
  return heap->options->mode == MODE_AUTO && can_keep_minors_short(heap) &&
         heap_size_predict_pause_ns(policy, heap) > max_ns;
}

// Filling a large initial heap without them would make its first collection one long pause. libgc's
// clients ask for such a heap in order to have no collections at all, so they keep that.
static bool are_minors_required(const struct policy *policy, const struct heap_snapshot *heap) {
  const struct options *options = heap->options;
  return options->young_bytes || options->tenuring_threshold || options->stress_allocations ||
         heap->is_forked_worker || heap->phase != CYCLE_IDLE ||
         // Tracing its external memory costs more than the heap's size suggests.
         (heap->is_cooperative && policy->major.traced_bytes < MIN_GENERATIONAL_BYTES) ||
         (heap->has_barrier_types && options->initial_heap_bytes >= LARGE_INITIAL_HEAP_BYTES &&
          !policy->major.count);
}

enum policy_mode policy_get_mode(const struct policy *policy, const struct heap_snapshot *heap) {
  const struct options *options = heap->options;
  if (!options->generational) return POLICY_MAJOR_ONLY;
  if (options->mode == MODE_CONCURRENT) return POLICY_CONCURRENT;
  if (!generations_has_traded_pause_goal(policy, options) && needs_concurrency(policy, heap))
    return POLICY_CONCURRENT;
  return policy->minor.is_enabled || are_minors_required(policy, heap) ? POLICY_GENERATIONAL
                                                                       : POLICY_MAJOR_ONLY;
}

size_t generations_get_nursery_bytes(const struct policy *policy, const struct heap_snapshot *heap,
                                     const struct heap_budget *budget) {
  if (heap->options->young_bytes) return heap->options->young_bytes;
  // The verifier traces the whole heap in every pause, which a smaller nursery would only repeat.
  if (heap->options->verify)
    return max_size(policy->minor.nursery_bytes, budget->headroom_bytes / 2);
  // Each collection visits every pool, and rescans all that always counts as dirty.
  return max_size(
      policy->minor.nursery_bytes,
      heap->pool_count * POOL_HEADROOM_BYTES +
          (can_keep_minors_short(heap) ? 0 : heap->always_dirty_bytes + heap->root_bytes));
}

// The largest nursery whose survivors can be marked in `goal_ns`, approached in bounded steps.
static size_t fit_nursery_bytes(const struct policy *policy, const struct collection_result *result,
                                double goal_ns) {
  double mark_ns =
      (double)result->mark_cpu_ns / parallelism_predict_speedup(policy, result->worker_count);
  return (size_t)((double)policy->minor.nursery_bytes *
                  clamp_ratio(goal_ns / (mark_ns + 1), 0.6, 2));
}

// Survivors, and the old objects among them, grow with the nursery. The rest of a pause may not.
static double estimate_variable_ns(const struct heap_snapshot *heap,
                                   const struct collection_result *result) {
  size_t survivor_bytes = result->new_survivor_bytes + result->aged_survivor_bytes;
  return (double)result->mark_cpu_ns *
         (double)(survivor_bytes + min_size(result->dirty_old_bytes, result->rescanned_bytes)) /
         (double)(survivor_bytes + result->rescanned_bytes + heap->root_bytes + 1);
}

// Pauses far below the goal help only while they leave the program time to serve its backlog.
static size_t limit_nursery_bytes(const struct policy *policy, const struct heap_snapshot *heap,
                                  const struct collection_result *result) {
  double goal_ns = (double)heap->options->pause_goal_ns;
  size_t max_bytes = fit_nursery_bytes(policy, result, goal_ns);
  if (policy_get_mode(policy, heap) != POLICY_CONCURRENT) return max_bytes;
  double bytes_per_ns = policy->rate.allocated_bytes / (policy->rate.elapsed_ns + 1);
  double period_ns =
      ((double)result->cpu_ns - estimate_variable_ns(heap, result)) / MAX_FIXED_PAUSE_SHARE;
  return min_size(max_bytes, max_size(fit_nursery_bytes(policy, result, goal_ns * MINOR_GOAL_SHARE),
                                      (size_t)(bytes_per_ns * period_ns)));
}

// A larger nursery means fewer collections, until its survivors exceed the pause goal.
static void resize_nursery(struct policy *policy, const struct heap_snapshot *heap,
                           const struct collection_result *result, double cost_ns) {
  size_t size_bytes = policy->minor.nursery_bytes;
  double share = cost_ns / (cost_ns + (double)result->mutator_cpu_ns + 1);
  double factor =
      clamp_ratio(share / TARGET_MINOR_SHARE, 0.9, can_keep_minors_short(heap) ? 1.5 : 4);
  size_t cached_bytes =
      CACHED_NURSERY_BYTES * min_size(heap->mutator_count, heap->max_worker_count);
  size_t chosen_bytes =
      max_size((size_t)((double)size_bytes * factor), min_size(cached_bytes, 2 * size_bytes));
  if (can_keep_minors_short(heap))
    chosen_bytes = min_size(chosen_bytes, max_size(limit_nursery_bytes(policy, heap, result),
                                                   min_size(size_bytes, 2 * heap->root_bytes)));
  policy->minor.nursery_bytes = clamp_size(chosen_bytes, MIN_NURSERY_BYTES,
                                           heap_size_get_budget(policy, heap).headroom_bytes);
}

// What write tracking has added to the mutator's time.
static double get_tracking_ns(const struct collection_result *result) {
  return PAGE_FAULT_NS * (double)result->page_fault_count +
         REFILL_NS_PER_DIRTY_BYTE * (double)result->dirty_old_bytes;
}

// The value of meeting the pause goal, from 0 to 1. A decision lasts for about two more major
// collections, so a growing heap is valued by the second.
static double get_latency_weight(const struct policy *policy, const struct heap_snapshot *heap) {
  double growth_ratio = policy->major.growth_ratio;
  double ratio = heap_size_predict_pause_ns(policy, heap) * growth_ratio * growth_ratio /
                 (FULL_TOLERANCE_GOALS * (double)heap->options->pause_goal_ns);
  return needs_concurrency(policy, heap) ? clamp_ratio(ratio * ratio, 0, 1) : 0;
}

static void disable_minors(struct policy *policy, bool misses_pause_goal, double weight) {
  typeof(policy->minor) *minor = &policy->minor;
  minor->is_enabled = false;
  minor->missed_pause_goal = misses_pause_goal;
  minor->traded_weight = weight;
  minor->probe_delay_ns = minor->loss_ns / PROBE_SHARE *
                          (1U << min_size(minor->failed_probe_count++, MAX_PROBE_DOUBLINGS));
  minor->loss_ns = 0;
}

// Short pauses are worth the risk of wasting a whole major collection. Otherwise a quarter will do.
static void add_loss(struct policy *policy, double change_ns, bool serves_goal, double weight) {
  double loss_ns = policy->minor.loss_ns + change_ns;
  double most_credit_ns = serves_goal ? heap_size_predict_cpu_ns(policy) : 0; // Offsets one cycle.
  policy->minor.loss_ns = loss_ns > -most_credit_ns ? loss_ns : -most_credit_ns;
  if (loss_ns > MIN_LOSS_NS && loss_ns > heap_size_predict_cpu_ns(policy) / (serves_goal ? 1 : 4))
    disable_minors(policy, serves_goal, weight);
}

// Each byte that dies young is a byte less toward the next major collection.
static void update_loss(struct policy *policy, const struct heap_snapshot *heap,
                        const struct collection_result *result, size_t allocated_bytes,
                        double cost_ns) {
  double saved_ns =
      (heap_size_predict_ns_per_promoted_byte(policy, heap) + CACHE_GAIN_NS_PER_BYTE) *
      (double)saturating_subtract(allocated_bytes, result->promoted_bytes);
  double weight = get_latency_weight(policy, heap);
  double program_ns =
      (double)saturating_subtract(result->mutator_cpu_ns, (uint64_t)get_tracking_ns(result));
  double tolerated_ns = program_ns * clamp_ratio(weight * MAX_TOLERANCE, MIN_TOLERANCE, 1);
  if (result->is_traced)
    tolerated_ns +=
        weight * clamp_ratio(estimate_variable_ns(heap, result), 0,
                             SURVIVOR_TOLERANCE_NS_PER_BYTE * (double)result->new_survivor_bytes);
  add_loss(policy, cost_ns - saved_ns - tolerated_ns, weight > 0, weight);
}

void generations_record_minor(struct policy *policy, const struct heap_snapshot *heap,
                              const struct collection_result *result, size_t allocated_bytes) {
  policy->minor.rescanned_bytes = result->rescanned_bytes;
  if (!result->is_automatic) return;
  double cost_ns = (double)result->cpu_ns + get_tracking_ns(result);
  policy->minor.probe_delay_ns -= (double)result->mutator_cpu_ns;
  if (policy->minor.is_enabled || !policy->minor.missed_pause_goal)
    update_loss(policy, heap, result, allocated_bytes, cost_ns);
  if (!result->is_traced) return;
  policy->minor.mark_cpu_ns = result->mark_cpu_ns;
  // A collection that came early understates what a full nursery costs, so it can only shrink it.
  size_t nursery_bytes = policy->minor.nursery_bytes;
  if (allocated_bytes < nursery_bytes / 4) return;
  resize_nursery(policy, heap, result, cost_ns);
  if (allocated_bytes + result->dirty_old_bytes / 2 < nursery_bytes / 4 * 3)
    policy->minor.nursery_bytes = min_size(policy->minor.nursery_bytes, nursery_bytes);
}

// Objects that only callbacks can scan cost a minor collection as much as a major one. So does a
// heap that is always dirty, while most new objects survive.
void generations_record_major(struct policy *policy, const struct heap_snapshot *heap,
                              const struct collection_result *result, double expected_ns) {
  typeof(policy->minor) *minor = &policy->minor;
  minor->survivor_bytes = result->kind == PLAN_MAJOR ? 0 : minor->survivor_bytes;
  minor->probe_delay_ns -= (double)(result->cpu_ns + result->mutator_cpu_ns);
  // While the heap grows, no later minor collection repays a cycle, but that phase ends.
  double weight = get_latency_weight(policy, heap);
  double charged_share = heap_size_is_steady(policy) ? 1 : 1 - weight;
  if (result->kind == PLAN_START_CONCURRENT && !minor->missed_pause_goal)
    add_loss(policy, charged_share * ((double)result->cpu_ns - expected_ns), true, weight);
  if (minor->missed_pause_goal && weight > minor->traded_weight + RETRY_WEIGHT_GAIN)
    minor->probe_delay_ns = 0;
  if (minor->probe_delay_ns > 0) return;
  if (minor->is_enabled && minor->failed_probe_count && minor->loss_ns <= 0)
    minor->failed_probe_count--;
  minor->missed_pause_goal = false;
  minor->is_enabled = result->traced_bytes >= MIN_GENERATIONAL_BYTES &&
                      result->traced_bytes > 2 * heap->callback_bytes &&
                      (can_keep_minors_short(heap) || policy->major.retained_share < 0.5);
}
