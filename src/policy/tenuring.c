#include "policy/tenuring.h"

#include "policy/heap_size.h"
#include "policy/parameters.h"

unsigned policy_get_tenuring_threshold(const struct policy *policy, const struct options *options) {
  if (options->tenuring_threshold) return (unsigned)options->tenuring_threshold;
  return policy->tenuring.ageing_delay ? 1 : 2;
}

static bool may_skip_trace(const struct options *options) {
  return !options->young_bytes && !options->tenuring_threshold;
}

size_t tenuring_get_max_rescan_bytes(const struct options *options) {
  size_t size_bytes = (size_t)((double)options->pause_goal_ns / RESCAN_NS_PER_BYTE);
  return may_skip_trace(options) ? max_size(size_bytes, MIN_RESCAN_LIMIT_BYTES) : 0;
}

bool tenuring_skips_trace(const struct policy *policy, const struct options *options) {
  return may_skip_trace(options) &&
         policy->tenuring.untraced_allowance_bytes >= policy->minor.nursery_bytes;
}

size_t tenuring_get_untraced_nursery_bytes(const struct policy *policy,
                                           const struct options *options, size_t nursery_bytes) {
  double bytes_per_pause_ns = policy->rate.allocated_bytes / (policy->rate.pause_ns + 1);
  return clamp_size(
      (size_t)(bytes_per_pause_ns * (double)options->pause_goal_ns * UNTRACED_GOAL_SHARE),
      nursery_bytes,
      min_size(MAX_UNTRACED_NURSERIES * nursery_bytes, policy->tenuring.untraced_allowance_bytes));
}

// Ageing traces survivors and dirty cards twice, which is wasted if the survivors live on anyway.
static void update_ageing(struct policy *policy, const struct collection_result *result) {
  typeof(policy->tenuring) *tenuring = &policy->tenuring;
  size_t ageing_bytes = policy->minor.survivor_bytes;
  size_t spared_bytes = saturating_subtract(ageing_bytes, result->aged_survivor_bytes);
  size_t repeated_bytes = result->aged_survivor_bytes + result->rescanned_bytes / 16;
  if (tenuring->ageing_delay)
    tenuring->ageing_delay--;
  else if (ageing_bytes && repeated_bytes > spared_bytes + policy->minor.nursery_bytes / 64)
    tenuring->ageing_delay = AGEING_PROBE_INTERVAL
                             << min_size(tenuring->failed_probe_count++, MAX_PROBE_DOUBLINGS);
  else if (ageing_bytes)
    tenuring->failed_probe_count = 0;
}

// Cycles need minor pauses even where a trace frees too little to repay its cost.
static bool is_trace_wasted(const struct policy *policy, const struct heap_snapshot *heap,
                            const struct collection_result *result, size_t allocated_bytes) {
  if (result->has_finalizable_survivors || heap->is_cooperative) return false;
  if ((double)result->new_survivor_bytes >= (double)allocated_bytes * SURVIVING_SHARE) return true;
  double saved_ns = heap_size_predict_ns_per_promoted_byte(policy, heap) *
                    policy->cycle.cost_ratio *
                    (double)saturating_subtract(allocated_bytes, result->new_survivor_bytes);
  return policy_get_mode(policy, heap) == POLICY_CONCURRENT &&
         (double)result->mark_cpu_ns > saved_ns;
}

// While traces are wasted, ever more nurseries are promoted untraced between two of them.
static void update_untraced_allowance(struct policy *policy, const struct heap_snapshot *heap,
                                      const struct collection_result *result,
                                      size_t allocated_bytes) {
  typeof(policy->tenuring) *tenuring = &policy->tenuring;
  size_t nursery_bytes = policy->minor.nursery_bytes;
  if (!result->is_traced) {
    tenuring->untraced_allowance_bytes = saturating_subtract(
        tenuring->untraced_allowance_bytes, max_size(allocated_bytes, nursery_bytes));
    return;
  }
  tenuring->wasted_trace_count =
      is_trace_wasted(policy, heap, result, allocated_bytes) ? tenuring->wasted_trace_count + 1 : 0;
  size_t max_bytes = max_size(policy->major.live_bytes / 8, MAX_UNTRACED_NURSERIES * nursery_bytes);
  tenuring->untraced_allowance_bytes =
      min_size(saturating_subtract(tenuring->wasted_trace_count, 1) * 2 * nursery_bytes, max_bytes);
}

void tenuring_record_minor(struct policy *policy, const struct heap_snapshot *heap,
                           const struct collection_result *result, size_t allocated_bytes) {
  update_ageing(policy, result);
  if (result->is_automatic) update_untraced_allowance(policy, heap, result, allocated_bytes);
  policy->minor.survivor_bytes = checked_subtract(
      result->new_survivor_bytes + result->aged_survivor_bytes, result->promoted_bytes);
}
