#include "policy/pacer.h"

#include "policy/generations.h"
#include "policy/parameters.h"

static double predict_cycle_ns(const struct policy *policy) {
  return heap_size_predict_cpu_ns(policy) * policy->cycle.cost_ratio;
}

// Slices get what the minor pauses leave of the collector's share of time.
static double get_mark_share(const struct policy *policy) {
  double share = COLLECTOR_SHARE - policy->rate.pause_ns / (policy->rate.elapsed_ns + 1);
  return clamp_ratio(share, MIN_MARK_SHARE, MAX_MARK_SHARE);
}

void pacer_record_cycle(struct policy *policy, const struct collection_result *result,
                        double predicted_traced_bytes) {
  policy->cycle.cost_ratio =
      (double)result->cpu_ns / (policy->major.cpu_ns_per_byte * predicted_traced_bytes + 1);
}

// Assists are bounded, so a cycle may end late. It therefore aims below the target.
static size_t get_goal_bytes(const struct heap_budget *budget) {
  return budget->target_bytes - (size_t)((double)budget->headroom_bytes * CYCLE_GOAL_MARGIN);
}

bool pacer_is_cycle_due(const struct policy *policy, const struct heap_budget *budget,
                        size_t nursery_bytes) {
  double bytes_per_ns = policy->rate.promoted_bytes / (policy->rate.elapsed_ns + 1);
  double runway_bytes = bytes_per_ns * predict_cycle_ns(policy) / get_mark_share(policy);
  return saturating_subtract(get_goal_bytes(budget), budget->after_pause_bytes) <=
         clamp_size((size_t)runway_bytes + nursery_bytes, budget->headroom_bytes / 8,
                    budget->headroom_bytes / 2);
}

bool pacer_has_failed(const struct heap_budget *budget) {
  return budget->occupied_bytes >=
         min_size(budget->target_bytes + budget->headroom_bytes / 2, budget->limit_bytes);
}

bool pacer_allows_pause(const struct policy *policy, const struct heap_snapshot *heap) {
  return (double)saturating_subtract(heap->now_ns, policy->pause.end_ns) * MAX_MARK_SHARE >=
         (double)policy->pause.duration_ns * (1 - MAX_MARK_SHARE);
}

// How far the heap may grow during the cycle.
static double get_runway_bytes(const struct policy *policy, const struct heap_budget *budget) {
  return (double)max_size(saturating_subtract(get_goal_bytes(budget), policy->cycle.start_bytes),
                          budget->headroom_bytes / 4);
}

// The CPU time by which marking is behind the heap's growth. Negative if it is ahead.
static double get_debt_ns(const struct policy *policy, const struct heap_snapshot *heap,
                          const struct heap_budget *budget) {
  double used_share =
      (double)saturating_subtract(budget->occupied_bytes, policy->cycle.start_bytes) /
      get_runway_bytes(policy, budget);
  double done_share = (double)heap->cycle_cpu_ns / (predict_cycle_ns(policy) + 1);
  if (done_share > 1 - PACER_LEAD) done_share = 1 - PACER_LEAD; // The total is only an estimate.
  double due_share =
      heap->is_marking_in_background ? used_share - PACER_LEAD : used_share / SLICE_RUNWAY_SHARE;
  return (due_share - done_share) * predict_cycle_ns(policy);
}

static uint64_t get_assist_ns(const struct policy *policy, const struct heap_snapshot *heap,
                              const struct heap_budget *budget) {
  double debt_ns = get_debt_ns(policy, heap, budget);
  double max_ns = (double)heap->options->pause_goal_ns * MAX_ASSIST_GOAL_SHARE;
  return debt_ns <= 0 ? 0 : (uint64_t)(debt_ns < max_ns ? debt_ns : max_ns);
}

// The program may keep making more work than one budget can finish.
uint64_t pacer_get_pause_budget_ns(const struct policy *policy, const struct heap_snapshot *heap,
                                   const struct heap_budget *budget) {
  if (pacer_has_failed(budget) || generations_has_traded_pause_goal(policy, heap->options))
    return UINT64_MAX;
  if (!heap->needs_pause) return 0;
  uint64_t budget_ns = (uint64_t)((double)heap->options->pause_goal_ns * MINOR_GOAL_SHARE / 2);
  budget_ns <<=
      min_size(saturating_subtract(policy->cycle.failed_remark_count, REMARK_ATTEMPTS), 16);
  return max_size(budget_ns, get_assist_ns(policy, heap, budget));
}

// The length of a slice that makes up `share` of the time since the last slice or pause.
static double get_time_share_ns(const struct policy *policy, const struct heap_snapshot *heap,
                                double share) {
  uint64_t start_ns = max_size(policy->cycle.slice_end_ns, policy->pause.end_ns);
  return (double)saturating_subtract(heap->now_ns, start_ns) * share / (1 - share);
}

// Assists always keep up with what was allocated since the last slice. Earlier debt is repaid only
// within a share of the time, which rises with the square of the overshoot, up to a concurrent mode
// failure.
static uint64_t get_max_assist_ns(const struct policy *policy, const struct heap_snapshot *heap,
                                  const struct heap_budget *budget) {
  double overshoot = 2 *
                     (double)saturating_subtract(budget->occupied_bytes, get_goal_bytes(budget)) /
                     (double)budget->headroom_bytes;
  double share_ns = get_time_share_ns(
      policy, heap,
      clamp_ratio(MAX_ASSIST_SHARE + (1 - MAX_ASSIST_SHARE) * overshoot * overshoot, 0, 0.99));
  double new_bytes =
      (double)saturating_subtract(budget->occupied_bytes, policy->cycle.slice_end_bytes);
  return max_size((uint64_t)share_ns, (uint64_t)(predict_cycle_ns(policy) * new_bytes /
                                                 get_runway_bytes(policy, budget)));
}

uint64_t pacer_get_slice_budget_ns(const struct policy *policy, const struct heap_snapshot *heap,
                                   const struct heap_budget *budget) {
  if (heap->needs_pause) return 0;
  uint64_t budget_ns =
      heap->phase == CYCLE_MARKING
          ? min_size(get_assist_ns(policy, heap, budget), get_max_assist_ns(policy, heap, budget))
          : MIN_SLICE_NS;
  if (!heap->is_marking_in_background)
    budget_ns = max_size(
        budget_ns, (uint64_t)clamp_ratio(get_time_share_ns(policy, heap, get_mark_share(policy)), 0,
                                         (double)heap->options->pause_goal_ns * SLICE_GOAL_SHARE));
  return budget_ns >= min_size(MIN_SLICE_NS, heap->options->pause_goal_ns / 100) ? budget_ns : 0;
}
